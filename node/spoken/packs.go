package spoken

import (
	"slices"
	"strings"
)

// landmarks open lines that only a pack has. They give away one that was pasted without its title.
var landmarks = [...]string{
	Title, "↻ since you last looked", "[RECENT · ", "[▶ RESUME HERE]", "[REJECTED · ", "[OPEN LOOPS]", "[PINNED]", "[FEEDBACK]", "[DECISION]", "[FACT]",
}

// margin is what a terminal, an editor or a quotation puts before each line of what is pasted.
const margin = " \t\u00a0>│⎿"

// withoutPacks drops engrim's own text where it comes back without a wrapper.
func withoutPacks(text string) string {
	if !strings.Contains(text, "↻ ") && !slices.ContainsFunc(landmarks[:], func(mark string) bool { return strings.Contains(text, mark) }) {
		return text
	}
	var kept strings.Builder
	var inPack, parted bool // parted by a blank line from what came before
	var indent string
	for rest := text; rest != ""; {
		_, after, _ := strings.Cut(rest, "\n")
		line := rest[:len(rest)-len(after)]
		rest = after
		next, _, _ := strings.Cut(after, "\n")
		bare, leads := bared(line), unmistakable(bared(next))
		switch before, _, titled := strings.Cut(line, Title); {
		case opens(bare, leads):
			inPack, parted, indent = true, false, line[:len(line)-len(strings.TrimLeft(line, margin))]
		case inPack && bare == "":
			parted = true
		case inPack && (unmistakable(bare) || !parted && (strings.HasPrefix(line, indent+"  ") || belongs(bare))):
			parted = false
		case titled && leads:
			kept.WriteString(strings.TrimRight(before, " ") + "\n")
			inPack, parted, indent = true, false, ""
		default:
			inPack = false
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func bared(line string) string { return strings.TrimSpace(strings.TrimLeft(line, margin)) }

// opens reports whether a pack, or what is left of one, starts at a line. leads says that one of a pack follows.
func opens(line string, leads bool) bool {
	news := strings.HasPrefix(line, "↻ ")
	return strings.HasPrefix(line, Title) || leads && (news || opensWith(line, landmarks[:])) ||
		news && (strings.Contains(line, "`engrim ") || countsRecords(line) || strings.Contains(line, " changed elsewhere"))
}

// countsRecords reports whether a line says how many records somebody changed or forgot.
func countsRecords(line string) bool {
	before, _, found := strings.Cut(line, " record")
	verb := strings.TrimRight(before, "0123456789,+")
	return found && verb != before && (strings.HasSuffix(verb, " changed ") || strings.HasSuffix(verb, " forgot "))
}

// unmistakable reports whether a line has a form that nobody would type: a receipt, a dated remark, a heading, a count or a note.
func unmistakable(line string) bool {
	if id, ok := strings.CutPrefix(line, "- #"); ok {
		return len(id)-len(strings.TrimLeft(id, "0123456789abcdef")) >= 8
	}
	words := strings.SplitN(line, " ", 6)
	counts := len(words) > 3 && words[1] == "of" && strings.Trim(words[0]+words[2], "0123456789") == "" &&
		(words[3] == "records" && len(words) == 4 || words[3] == "active")
	dated := len(line) > 20 && strings.HasPrefix(line, "- [2") && line[13] == 'T' && line[19] == ']'
	heading := len(line) > 4 && line[0] == '[' && strings.HasSuffix(line, "]") && line == strings.ToUpper(line)
	return counts || dated || heading || opensWith(line, landmarks[:]) || opensWith(line, []string{"↻ ", "✎ ", "(+", "(no room, "})
}

// belongs reports whether a line could be a pack's, and is no item of a list.
func belongs(line string) bool {
	item := len(line) > 2 && (line[2] == ']' || line[2] == ')')
	return !item && opensWith(line, []string{"[", "(", "✎", "✓"})
}
