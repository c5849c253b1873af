package s3

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
)

// Variables are those of an environment that AWS tools read. They are secret, and stay in memory.
type Variables map[string]string

// credentialVariables say who the user is.
var credentialVariables = []string{
	"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE", "AWS_DEFAULT_PROFILE",
	"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
}

// Own returns this process's variables.
func Own() Variables {
	own := Variables{}
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") && value != "" {
			own[name] = value
		}
	}
	return own
}

func (v Variables) nameCredentials() bool {
	return slices.ContainsFunc(credentialVariables, func(name string) bool { return v[name] != "" })
}

var lent struct {
	sync.Mutex
	variables Variables
	bare      bool // the last command named no credentials
	count     int
}

// Lend gives a node the variables of a command, whose environment is newer than its own. One that names
// no credentials leaves the node those that it has.
func Lend(command Variables) {
	lent.Lock()
	defer lent.Unlock()
	next := current()
	if lent.bare = !command.nameCredentials(); !lent.bare {
		// That the machine has no metadata service does not depend on the shell.
		maps.DeleteFunc(next, func(name, _ string) bool { return !strings.HasPrefix(name, "AWS_EC2_METADATA_") })
	}
	maps.Copy(next, command)
	if !maps.Equal(next, lent.variables) {
		lent.variables = next
		lent.count++
	}
}

func current() Variables {
	if lent.variables == nil {
		lent.variables = Own()
	}
	return maps.Clone(lent.variables)
}

// Lent returns the variables to try, in order, and a count that changes when the first do. Where the
// credentials of an earlier command are refused, those that the last one would have found are next.
func Lent() (all []Variables, count int) {
	lent.Lock()
	defer lent.Unlock()
	if all = append(all, current()); lent.bare && all[0].nameCredentials() {
		all = append(all, current())
		maps.DeleteFunc(all[1], func(name, _ string) bool { return slices.Contains(credentialVariables, name) })
	}
	return all, lent.count
}

var entered sync.Mutex

// Enter makes v this process's variables until leave is called, since the SDK reads no others.
func (v Variables) Enter() (leave func()) {
	become := func(v Variables) {
		for name := range Own() {
			if v[name] == "" {
				_ = os.Unsetenv(name)
			}
		}
		for name, value := range v {
			if strings.HasPrefix(name, "AWS_") {
				_ = os.Setenv(name, value) // one that cannot be set is missed like one that was not
			}
		}
	}
	entered.Lock()
	before := Own()
	become(v)
	return func() {
		become(before)
		entered.Unlock()
	}
}
