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

// without returns a copy that lacks the variables whose names start with any of prefixes.
func (v Variables) without(prefixes ...string) Variables {
	rest := maps.Clone(v)
	maps.DeleteFunc(rest, func(name, _ string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
	return rest
}

// endpointVariables starts the name of each variable that says where the server is.
const endpointVariables = "AWS_ENDPOINT_URL"

var lent struct {
	sync.Mutex
	kept  Variables // those of the last command that named credentials, or else the node's own
	bare  Variables // those of the last command, if that named none
	count int
}

// Lend gives a node the variables of a command, whose environment is newer than its own. One that names
// no credentials leaves the node those that it has, and its variables count only until the next command.
func Lend(command Variables) {
	lent.Lock()
	defer lent.Unlock()
	before := current()
	if lent.bare = command; command.nameCredentials() {
		// That the machine has no metadata service does not depend on the shell.
		maps.DeleteFunc(lent.kept, func(name, _ string) bool { return !strings.HasPrefix(name, "AWS_EC2_METADATA_") })
		maps.Copy(lent.kept, command)
		lent.bare = nil
	} else if !lent.kept.nameCredentials() {
		lent.kept = lent.kept.without(endpointVariables) // only keys stay with their server
	}
	if !maps.Equal(before, current()) {
		lent.count++
	}
}

func current() Variables {
	if lent.kept == nil {
		lent.kept = Own()
	}
	all := maps.Clone(lent.kept)
	maps.Copy(all, lent.bare)
	return all
}

// Lent returns the variables to try at a location, in order, and a count that changes when the first do. Where the
// credentials of an earlier command are refused, those that the last one would have found are next.
func Lent(at Location) (all []Variables, count int) {
	lent.Lock()
	defer lent.Unlock()
	switch now := current(); {
	case at.Profile != "":
		return []Variables{now.without(endpointVariables)}, lent.count
	case lent.bare != nil && now.nameCredentials():
		second := lent.kept.without(credentialVariables...).without(endpointVariables)
		maps.Copy(second, lent.bare)
		return []Variables{now, second}, lent.count
	default:
		return []Variables{now}, lent.count
	}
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
