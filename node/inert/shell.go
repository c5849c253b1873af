package inert

import "strings"

// Word quotes a name for a command line that the user may paste.
func Word(name string) string {
	if strings.ContainsAny(name, " '\"\\$`~&|;<>()*?[]{}#!") {
		return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return name
}
