package history

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"engrim/node/code/anchor"
	"engrim/store"
	"engrim/store/search"
)

const (
	// maxQuoted is how many bytes of a passage are kept to be quoted, and maxFound how many it is found by.
	maxQuoted = 4000
	maxFound  = 24 << 10
	// A passage with more files than this is not about any one of them.
	maxFiles   = 8
	maxSymbols = 16
	// subjectWords is how many words stand for a passage.
	subjectWords = 20
)

// passagesOf divides the events of one session.
func passagesOf(events []store.Event) (all []store.Passage) {
	if len(events) == 1 && events[0].Kind == store.KindCommit {
		return []store.Passage{commitPassage(events[0])}
	}
	for _, t := range threadsOf(exchangesOf(events)) {
		if p := t.passage(); p.Events != nil {
			all = append(all, p)
		}
	}
	return all
}

func newPassage(events []store.Event, lines []sentence, texts []string) (p store.Passage) {
	if len(events) == 0 {
		return p
	}
	first := events[0]
	p = store.Passage{Project: first.Project, Session: first.Session, First: first.At, Receipt: first.UID.String(), Source: first.Source}
	for _, e := range events {
		p.Events, p.First, p.Last = append(p.Events, e.ID), min(p.First, e.At), max(p.Last, e.At)
	}
	for i, text := range texts {
		texts[i] = strings.Join(strings.Fields(text), " ")
	}
	p.Text = strings.Join(texts, "\n")
	p.Text = strings.ToValidUTF8(p.Text[:min(len(p.Text), maxFound)], "")
	salience, spelling := salienceIn(texts)
	p.Lines = rank(lines, salience)
	p.Amends = slices.ContainsFunc(lines, func(s sentence) bool { return s.folded.has(amends) })
	stems := slices.SortedFunc(maps.Keys(salience), func(a, b string) int { return cmp.Or(cmp.Compare(salience[b], salience[a]), strings.Compare(a, b)) })
	for _, stem := range stems[:min(len(stems), subjectWords)] {
		p.Subject += spelling[stem] + " "
	}
	symbols := anchor.In(p.Text).Symbols
	for _, symbol := range symbols[:min(len(symbols), maxSymbols)] {
		_, name := anchor.Split(symbol)
		p.Names = append(p.Names, symbolName(name))
	}
	return p
}

// salienceIn weighs each word by how much it says, and by how many of the texts come back to it.
func salienceIn(texts []string) (salience bag, spelling map[string]string) {
	salience, spelling = bag{}, map[string]string{}
	counts := map[string]float64{}
	for _, text := range texts {
		seen := map[string]bool{}
		for _, w := range search.Words(text[:min(len(text), 4096)]) {
			if w.Weight == 0 {
				continue
			}
			if counts[w.Stem] += 0.25; !seen[w.Stem] {
				counts[w.Stem] += 0.75
			}
			seen[w.Stem], spelling[w.Stem], salience[w.Stem] = true, w.Text, w.Weight*math.Sqrt(counts[w.Stem])
		}
	}
	return salience, spelling
}

// rank orders the sentences so that each adds most to those before it, for its length. Among equals the later comes first, since it may correct the other.
func rank(all []sentence, salience bag) (lines []store.Line) {
	all = all[max(0, len(all)-200):]
	left, ranks := maps.Clone(salience), map[int]int{}
	for size := 0; len(ranks) < len(all); {
		best, most := -1, 0.0
		for i, s := range all {
			if _, ranked := ranks[i]; ranked {
				continue
			}
			adds := 0.5
			for stem := range s.words {
				adds += left[stem]
				if stem[0] >= '0' && stem[0] <= '9' && left[stem] == salience[stem] { // a rule's numbers are its point
					adds++
				}
			}
			if worth := s.force * adds / math.Pow(float64(len(s.Text)+40), 0.7); worth >= most {
				best, most = i, worth
			}
		}
		if size += len(all[best].Text); size > maxQuoted {
			break
		}
		ranks[best] = len(ranks)
		for stem := range all[best].words {
			left[stem] /= 3
		}
	}
	for i, s := range all {
		if rank, kept := ranks[i]; kept {
			s.Rank = rank
			lines = append(lines, s.Line)
		}
	}
	return lines
}

func (t *thread) passage() store.Passage {
	var events []store.Event
	var texts, files []string
	for _, x := range t.exchanges {
		events = append(events, x.events()...)
		for _, said := range slices.Concat(x.asked, x.spoken) {
			texts = append(texts, said.question()+"\n"+said.own)
		}
		for _, e := range x.edits {
			var data struct{ Files []string }
			_ = json.Unmarshal([]byte(e.Data), &data) // any program may report an edit
			files = append(files, data.Files...)
		}
	}
	lines, weight := t.settle()
	p := newPassage(events, lines, texts)
	files = append(files, anchor.In(p.Text).Paths...)
	for i, file := range files {
		files[i] = fileName(file)
	}
	p.Weight, p.Names = weight, withFiles(p.Names, files)
	return p
}

func commitPassage(e store.Event) store.Passage {
	t := turnOf(e)
	lines, weight := sentencesOf(t, Commit), leaning
	texts := make([]string, len(lines))
	for i := range lines {
		worth := weightOf(lines[i])
		texts[i], lines[i].force, weight = lines[i].Text, 1+float64(worth)/binding, weight+worth/binding*binding
	}
	if len(lines) > 0 {
		lines[0].force = 100 // the subject
	}
	var commit store.Commit
	_ = json.Unmarshal([]byte(e.Data), &commit) // without it, the commit has no files
	p := newPassage([]store.Event{e}, lines, texts)
	for i, file := range commit.Files {
		commit.Files[i] = "/" + file
	}
	if p.Weight, p.Branch = weight, commit.Branch; commit.More == 0 {
		p.Names = withFiles(p.Names, commit.Files)
	}
	return p
}

func withFiles(names, files []string) []string {
	slices.Sort(files)
	if files = slices.Compact(files); len(files) <= maxFiles {
		names = append(names, files...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// A passage's names are of three kinds: a symbol, a path from the root after a slash, and the end of a path.

func symbolName(name string) string { return "`" + name }
func isSymbol(name string) bool     { return strings.HasPrefix(name, "`") }

// fileName keeps only the end of a path, which is the same in every checkout.
func fileName(path string) string {
	parts := strings.Split(strings.TrimPrefix(filepath.ToSlash(path), "./"), "/")
	return strings.TrimPrefix(strings.Join(parts[max(0, len(parts)-3):], "/"), "/")
}

// namesOfFile returns all the names by which a passage can be about a file.
func namesOfFile(root, file string) []string {
	names := []string{"/" + file}
	for rest, more := fileName(root+"/"+file), true; more; _, rest, more = strings.Cut(rest, "/") {
		names = append(names, rest)
	}
	return names
}

// isDistinct reports whether a name is a file's, or a symbol's of several words that is no exception's.
func isDistinct(name string) bool {
	symbol := strings.Trim(name, "`_")
	if !isSymbol(name) || strings.HasSuffix(symbol, "Error") || strings.HasSuffix(symbol, "Exception") {
		return !isSymbol(name)
	}
	return strings.Contains(symbol, "_") || len(symbol) > 1 && symbol[1:] != strings.ToLower(symbol[1:]) && symbol != strings.ToUpper(symbol)
}
