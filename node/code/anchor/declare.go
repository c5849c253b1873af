package anchor

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"engrim/store/wordlist"
)

// A Declaration is a name that a file declares.
type Declaration struct {
	Name string
	// Owner is the type or function that it belongs to, if any.
	Owner string
	Kind  Kind
	// Local says that it is inside a function or a value.
	Local bool
	// Start and End are the offsets of its lines, body and all.
	Start, End int
}

// Kind is what sort of thing is declared.
type Kind uint8

// The kinds of declaration, and of the other lines that open a block.
const (
	statement Kind = iota // its block declares no variables or members
	wrapper               // its block declares as if it were not there: if, try, namespace
	group                 // Go's const ( … )
	Function
	Type
	Value
)

// Defines reports whether file, with this content, declares symbol. A use, an import, a comment
// and a local variable do not.
func Defines(file string, content []byte, symbol string) bool {
	_, name := Split(symbol)
	return bytes.Contains(content, []byte(name)) &&
		slices.ContainsFunc(Declarations(file, content), func(d Declaration) bool { return d.Is(symbol, file) })
}

// Split returns the last name of a symbol such as a.B.c or B::c, and the one before it.
func Split(symbol string) (qualifier, name string) {
	i := strings.LastIndexFunc(symbol, isJoint)
	qualifier = strings.TrimRightFunc(symbol[:i+1], isJoint)
	return qualifier[strings.LastIndexFunc(qualifier, isJoint)+1:], symbol[i+1:]
}

// Is reports whether symbol means this declaration in file. A qualifier is the owner, a variable
// named after it, or the module: the file or one of its folders.
func (d Declaration) Is(symbol, file string) bool {
	qualifier, name := Split(symbol)
	switch {
	case name != d.Name:
		return false
	case qualifier == "" || qualifier == d.Owner || wordlist.Has("self this cls Self crate", qualifier):
		return true
	case d.Owner != "":
		return !isUpper(qualifier[0]) && strings.EqualFold(strings.ReplaceAll(qualifier, "_", ""), d.Owner)
	}
	return slices.ContainsFunc(strings.Split(strings.TrimSuffix(file, path.Ext(file)), "/"), func(module string) bool {
		return strings.TrimLeft(module, "_") == strings.TrimLeft(qualifier, "_")
	})
}

// A block is a line, and the lines under it that are indented further.
type block struct {
	indent int
	kind   Kind
	// owner owns what the block declares, and class what it assigns to self.
	owner, class string
	// local says that the block is, or is in, a function, a value or a statement.
	local bool
	// declared counts the declarations up to the block's own, or is 0 if it is none.
	declared int
}

// Declarations lists what file declares, in order. It goes by keywords, shape and indentation and
// does not parse, so a file with a syntax error or conflict markers is read as well as any.
func Declarations(file string, content []byte) []Declaration {
	s := syntaxFor(file)
	if s == nil || bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0 {
		return nil
	}
	var (
		found      []Declaration
		open       = []block{{indent: -1, kind: wrapper}}
		next, last int // where the next line starts, and where the last one with code ended
	)
	leave := func(indent int) {
		for ; open[len(open)-1].indent >= indent; open = open[:len(open)-1] {
			if n := open[len(open)-1].declared; n > 0 {
				found[n-1].End = last
			}
		}
	}
	for line := range strings.Lines(s.code(content)) {
		start := next
		next += len(line)
		if start == 0 {
			line = strings.TrimPrefix(line, "\ufeff")
		}
		text := skipBlanks(line)
		indent := len(line) - len(text)
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		if s.continues(text) {
			if name := s.aside(text, indent); name != "" {
				found = append(found, Declaration{Name: name, Kind: Value, Start: start, End: next})
			}
			last = next
			continue
		}
		leave(indent)
		last = next
		in := open[len(open)-1]
		d := s.declaration(text, in)
		b := block{indent: indent, kind: d.Kind, owner: in.owner, class: in.class, local: in.local}
		switch d.Kind {
		case Type:
			b.owner, b.class, b.local = cmp.Or(d.Name, d.Owner), cmp.Or(d.Name, d.Owner), false
		case Function, Value:
			b.owner, b.local = d.Name, true
		case statement:
			b.local = true
		case wrapper:
			b.kind = in.kind
		}
		if d.Name != "" && d.Name != "_" {
			if d.Start = start; d.Owner == "" {
				d.Owner, d.Local = in.owner, in.local
			}
			if d.Name != d.Owner { // a constructor is its class
				found = append(found, d)
				b.declared = len(found)
			}
		}
		open = append(open, b)
	}
	leave(0)
	return found
}

// continues reports whether a line leaves the open blocks as they are, however it is indented: a
// bracket, a directive, a label.
func (s *syntax) continues(text string) bool {
	if word, rest := identifier(text); word != "" {
		return rest == ":" && (s.family == typed || s.family == golang) || word == "where" && s == &rustSyntax
	}
	return strings.IndexByte("{})]#", text[0]) >= 0 && (text[0] != '#' || s.family != javascript) || strings.HasPrefix(text, "<<<<") || strings.HasPrefix(text, "====") || strings.HasPrefix(text, ">>>>")
}

// aside returns what such a line declares in C: a macro, or the name that ends a typedef.
func (s *syntax) aside(text string, indent int) string {
	if s.family != typed {
		return ""
	}
	word, rest := identifier(skipBlanks(text[1:]))
	switch {
	case text[0] == '#' && word == "define":
		name, _ := identifier(rest)
		return name
	case text[0] == '}' && rest == ";" && indent == 0:
		return word
	}
	return ""
}
