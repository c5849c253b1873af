package anchor

import (
	"strings"

	"engrim/store/wordlist"
)

// declaration reads one line of code in a block. A result without a name only says what kind of
// block the line opens, and for a block that adds to a type, which.
func (s *syntax) declaration(text string, in block) Declaration {
	if s.family == sql {
		return s.created(text)
	}
	for text != "" && text[0] == '@' { // annotations
		_, text = qualified(text[1:])
		text = skipBrackets(text, '(', ')')
	}
	if rest, generic := strings.CutPrefix(text, "template"); generic && s.family == typed && strings.HasPrefix(skipBlanks(rest), "<") {
		if text = skipBrackets(skipBlanks(rest), '<', '>'); text == "" || text[0] == '<' {
			return Declaration{Kind: wrapper}
		}
	}
	word, rest := identifier(text)
	if word == "" && s.family == javascript && strings.HasPrefix(text, "<script") {
		return Declaration{Kind: wrapper}
	}
	modified := false
	for word != "" {
		if s.family != golang && s.family != python && word == "pub" {
			rest = skipBrackets(rest, '(', ')')
		}
		if d, ok := s.keyworded(word, rest, in); ok {
			return d
		}
		following, after := identifier(rest)
		if following == "" || s.family == golang || !isModifier(word) && s.kind(word) == statement {
			break
		}
		text, word, rest, modified = rest, following, after, true
	}
	switch {
	case in.kind == group:
		if strings.HasPrefix(rest, "struct") || strings.HasPrefix(rest, "interface") {
			return Declaration{Name: word, Kind: Type}
		}
		return Declaration{Name: word, Kind: Value}
	case s.family == python && word == "self", s.family == javascript && word == "this":
		if name, rest := identifier(strings.TrimPrefix(rest, ".")); in.class != "" && assigns(rest, true) {
			return Declaration{Name: name, Owner: in.class, Kind: Value}
		}
	case in.local && s.family == javascript && !isControl(word):
		// A method of an object, as opposed to a call that takes a function.
		if rest != "" && rest[0] == '(' && skipBrackets(rest, '(', ')') == "{" || in.kind == Value && strings.HasPrefix(rest, ":") && isLambda(rest[1:]) {
			return Declaration{Name: word, Kind: Function}
		}
	case in.local:
	case isControl(word) && (in.kind != Type || s.family != javascript && s.family != golang):
		if wordlist.Has("if else elif try except finally with namespace extern begin unless", word) {
			return Declaration{Kind: wrapper}
		}
	case s.family == typed:
		return afterType(text, modified, in)
	default:
		return s.bare(text, in)
	}
	return Declaration{}
}

func (s *syntax) kind(keyword string) Kind {
	switch {
	case len(keyword) < 2 || !isLower(keyword[0]):
	case wordlist.Has(s.functions, keyword):
		return Function
	case wordlist.Has(s.types, keyword):
		return Type
	case wordlist.Has(s.values, keyword):
		return Value
	}
	return statement
}

// keyworded reads what follows word, if that is a keyword which declares.
func (s *syntax) keyworded(word, rest string, in block) (d Declaration, ok bool) {
	if rest == "" || rest[0] == '.' || rest[0] == '=' || rest[0] == ',' {
		return d, false
	}
	if s.family == keyworded && (word == "impl" || word == "extension") {
		if _, after, trait := strings.Cut(rest, " for "); trait {
			rest = after
		}
		owner, _ := qualified(strings.TrimLeft(skipBrackets(rest, '<', '>'), "&"))
		_, owner = Split(owner)
		return Declaration{Owner: owner, Kind: Type}, true
	}
	if d.Kind = s.kind(word); d.Kind == statement {
		return d, false
	}
	if s.family == golang && rest[0] == '(' {
		if in.local { // local variables, or a function literal
			return Declaration{}, true
		}
		if d.Kind != Function {
			return Declaration{Kind: group}, true
		}
		receiver, _, _ := strings.Cut(rest[1:], ")")
		receiver, _, _ = strings.Cut(receiver, "[")
		d.Owner, rest = receiver[strings.LastIndexAny(receiver, " *")+1:], skipBrackets(rest, '(', ')')
	}
	if s.family == typed && rest == "{" {
		return d, true
	}
	symbol, rest := qualified(strings.TrimLeft(strings.TrimPrefix(skipBrackets(rest, '<', '>'), "mut "), "*&!: "))
	owner, name := Split(symbol)
	if owner != "" && owner != "self" {
		d.Owner = owner
	}
	following, _ := identifier(rest)
	switch d.Name = name; {
	case name == "", name == "extends":
		return d, false
	case following != "" && s.family != golang && (s.kind(name) != statement || isModifier(name)) && following != "do": // enum class, const fn
		return d, false
	case s.family == typed && d.Kind == Type && (strings.HasPrefix(rest, "*") || following != "" && !wordlist.Has("extends implements permits final where with on", following)):
		return d, false
	case s.family == typed && d.Kind == Type && rest == ";": // declared elsewhere
		return Declaration{}, true
	case s.family == javascript && word == "type" && !strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "<"): // in a list of imports
		return Declaration{}, true
	case d.Kind == Value && s.family == javascript && isLambda(rest[strings.IndexByte(rest, '=')+1:]):
		d.Kind = Function
	case d.Kind == Value && (in.local || strings.Contains(rest, "require(") || strings.Contains(rest, "@import(")):
		return Declaration{}, true
	}
	return d, true
}

// bare reads a line without a keyword, outside any function: a member, or an assignment.
func (s *syntax) bare(text string, in block) Declaration {
	symbol, rest := qualified(strings.TrimLeft(text, "#$*"))
	owner, name := Split(symbol)
	d := Declaration{Name: name, Kind: Value}
	switch member := in.kind == Type && owner == ""; {
	case name == "":
	case s.family == javascript && owner != "" && assigns(rest, false) && name != "exports" && (owner == "exports" || isLambda(rest[1:])):
		if d.Owner, _, _ = strings.Cut(symbol, "."); owner == "exports" {
			d.Owner = ""
		}
		return d
	case owner != "":
	case s.family == python || s.family == script:
		if s.family == script && (rest == "() {" || rest == "()" || rest == "(){" || strings.HasPrefix(rest, "<- function")) {
			return Declaration{Name: name, Kind: Function}
		}
		if assigns(rest, s.family == python) {
			return d
		}
	case member && (strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "<")):
		return Declaration{Name: name, Kind: Function}
	case member && (rest != "" || s.family != golang): // not an embedded type
		return d
	}
	return Declaration{}
}

// afterType reads a declaration in the manner of C and Java, outside any function: the name is the
// last before the parameters, the value or the end.
func afterType(text string, modified bool, in block) Declaration {
	symbol, names := "", 0
	for text != "" && strings.IndexByte("(=;{,", text[0]) < 0 {
		if word, rest := qualified(text); word != "" {
			symbol, text = word, rest
			names++
		} else if rest := skipBrackets(skipBrackets(text, '<', '>'), '[', ']'); rest != text {
			text = rest
		} else if strings.IndexByte("*&?~^ \t", text[0]) >= 0 {
			text = text[1:]
		} else {
			return Declaration{}
		}
	}
	owner, name := Split(symbol)
	if rest, pointer := strings.CutPrefix(text, "(*"); pointer { // to a function
		name, _ = identifier(rest)
	}
	alone := names == 1 && !modified
	switch {
	case strings.HasPrefix(text, "(") && (!alone || owner != "" || in.kind == Type || !strings.HasSuffix(text, ";") && strings.ToUpper(name) != name):
		return Declaration{Name: name, Owner: owner, Kind: Function}
	case text != "" && text[0] != '(' && !alone, in.kind == Type && (alone || names > 1):
		return Declaration{Name: name, Owner: owner, Kind: Value}
	}
	return Declaration{}
}

// created reads SQL's CREATE.
func (s *syntax) created(text string) Declaration {
	if len(text) < 7 || !strings.EqualFold(text[:7], "create ") {
		return Declaration{}
	}
	kind := statement
	for word := range strings.FieldsSeq(text[7:]) {
		if lower := strings.ToLower(word); kind == statement {
			kind = s.kind(lower)
		} else if !wordlist.Has("if not exists concurrently", lower) {
			word, _, _ = strings.Cut(word, "(")
			_, name := Split(strings.TrimRight(word, ";"))
			return Declaration{Name: strings.Trim(name, "\"`[]"), Kind: kind}
		}
	}
	return Declaration{}
}

func isModifier(word string) bool {
	switch word {
	case "export", "default", "declare", "async", "public", "private", "protected", "internal", "fileprivate", "static", "abstract", "final", "sealed", "open",
		"override", "readonly", "pub", "unsafe", "inline", "suspend", "data", "partial", "virtual", "typedef", "local", "get", "set", "lateinit", "lazy",
		"mutating", "implicit", "operator", "companion", "annotation", "inner", "value":
		return true
	}
	return false
}

func isControl(word string) bool {
	switch word {
	case "if", "else", "elif", "for", "while", "do", "switch", "case", "try", "catch", "except", "finally", "with", "return", "throw", "new", "await", "function",
		"import", "from", "using", "use", "package", "namespace", "extern", "friend", "begin", "unless", "end", "extends", "implements", "throws", "option", "syntax":
		return true
	}
	return false
}

// assigns reports whether rest, which follows a name, gives it a value or, if that counts, a type.
func assigns(rest string, annotated bool) bool {
	return strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "==") || annotated && len(rest) > 1 && rest[0] == ':'
}

// isLambda reports whether a JavaScript expression is a function.
func isLambda(value string) bool {
	word, rest := identifier(skipBlanks(value))
	if word == "async" {
		word, rest = identifier(rest)
	}
	if word != "" {
		return word == "function" || word == "useCallback" || strings.HasPrefix(rest, "=>")
	}
	return strings.HasPrefix(rest, "(") && strings.Contains(rest, "=>") && strings.IndexAny(skipBrackets(rest, '(', ')'), "=:") == 0
}

// qualified is [identifier] for a chain such as a.b or A::b.
func qualified(text string) (symbol, rest string) {
	for rest = text; ; {
		name, after := identifier(rest)
		if name == "" {
			return symbol, skipBlanks(text[len(symbol):])
		}
		symbol = text[:len(text)-len(rest)+len(name)]
		if rest = text[len(symbol):]; strings.HasPrefix(rest, "::") {
			rest = rest[2:]
		} else if strings.HasPrefix(rest, ".") {
			rest = rest[1:]
		} else {
			return symbol, after
		}
	}
}

// skipBrackets skips the brackets that text begins with, if it does and they close.
func skipBrackets(text string, opener, closer byte) string {
	depth := 0
	for i := 0; i < len(text) && text[0] == opener; i++ {
		switch text[i] {
		case opener:
			depth++
		case closer:
			if depth--; depth == 0 {
				return skipBlanks(text[i+1:])
			}
		}
	}
	return text
}
