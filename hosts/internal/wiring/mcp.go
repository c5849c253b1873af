package wiring

import (
	"fmt"
	"maps"
	"slices"
)

func serveArgs() []string { return []string{"serve", "--mcp"} }

// serves reports whether a server entry's arguments start engrim's own server
// directly, in which case they may hold the user's flags and are kept.
func serves(env Env, program string, args []string) bool {
	return env.isBin(program) && (slices.Contains(args, "mcp") || slices.Contains(args, "serve"))
}

// MCP registers the server under mcpServers, as most hosts want it. defaults
// are further fields, which never replace the user's.
func MCP(env Env, file string, defaults Object) Part {
	ours := func(d *document, entry path) bool {
		return serves(env, d.text(entry.with("command")), d.texts(entry.with("args")))
	}
	p := server(file, "mcpServers", defaults, func(d *document, entry path) {
		kept := ours(d, entry)
		if d.set(entry.with("command"), env.Bin); !kept {
			d.set(entry.with("args"), serveArgs())
		}
	})
	return p.unlessTheirs(env, func(data []byte) bool {
		d, entry := parse(data), path{"mcpServers", name}
		return !d.vacant(entry) && !ours(d, entry)
	})
}

// unlessTheirs leaves a repository's file alone if the team reaches engrim there in a way of its own.
func (p Part) unlessTheirs(env Env, theirs func([]byte) bool) Part {
	guard := func(edit func([]byte) ([]byte, error)) func([]byte) ([]byte, error) {
		return func(data []byte) ([]byte, error) {
			if env.Repo && theirs(data) {
				return data, nil
			}
			return edit(data)
		}
	}
	p.add, p.remove = guard(p.add), guard(p.remove)
	return p
}

// MCPArgv registers the server under mcp, with the whole command in one list.
func MCPArgv(env Env, file string, defaults Object) Part {
	return server(file, "mcp", defaults, func(d *document, entry path) {
		if argv := d.texts(entry.with("command")); len(argv) > 0 && serves(env, argv[0], argv[1:]) {
			d.set(entry.with("command", 0), env.Bin)
		} else {
			d.set(entry.with("command"), append([]string{env.Bin}, serveArgs()...))
		}
	})
}

func server(file, root string, defaults Object, setCommand func(*document, path)) Part {
	entry := path{root, name}
	return Part{
		Kind: KindMCP,
		Path: file,
		add: editJSON(func(d *document) {
			setCommand(d, entry)
			for _, key := range slices.Sorted(maps.Keys(defaults)) {
				d.fill(entry.with(key), defaults[key])
			}
		}),
		remove: editJSON(func(d *document) {
			if d.count(nil) == 1 { // hosts reject a file of servers that lacks the key
				d.delete(entry)
			} else {
				d.prune(entry)
			}
		}),
		commands: func(data []byte) []Command {
			d := parse(data)
			if argv := d.texts(entry.with("command")); argv != nil {
				return []Command{{Argv: argv}}
			}
			return serverCommand(d.text(entry.with("command")), d.texts(entry.with("args")))
		},
	}
}

// Allow adds a rule to the list permissions.allow, so that the agent may call engrim's tools without asking each time.
func Allow(file, rule string) Part {
	at := path{"permissions", "allow"}
	return Part{
		Kind: KindMCP,
		Path: file,
		add: editJSON(func(d *document) {
			if !slices.Contains(d.texts(at), rule) {
				d.push(at, rule)
			}
		}),
		remove: editJSON(func(d *document) { d.prune(at.with(slices.Index(d.texts(at), rule))) }),
	}
}

// MCPTOML registers the server as the table mcp_servers.engrim.
func MCPTOML(env Env, file string, defaults Object) Part {
	table := []string{"mcp_servers", name}
	return Part{
		Kind: KindMCP,
		Path: file,
		add: func(data []byte) ([]byte, error) {
			return setTable(data, table, func(entry Object) {
				if program, args := tableCommand(entry); !serves(env, program, args) {
					entry["args"] = serveArgs()
				}
				entry["command"] = env.Bin
				for key, value := range defaults {
					if entry[key] == nil {
						entry[key] = value
					}
				}
			})
		},
		remove: func(data []byte) ([]byte, error) { return deleteTable(data, table) },
		commands: func(data []byte) []Command {
			entry, _ := lookUp(data, table) // a broken file runs nothing
			return serverCommand(tableCommand(entry))
		},
	}.unlessTheirs(env, func(data []byte) bool {
		entry, _ := lookUp(data, table) // the edit reports a broken file
		program, args := tableCommand(entry)
		return len(entry) > 0 && !serves(env, program, args)
	})
}

func tableCommand(entry Object) (program string, args []string) {
	program, _ = entry["command"].(string)
	list, _ := entry["args"].([]any)
	for _, arg := range list {
		args = append(args, fmt.Sprint(arg))
	}
	return program, args
}

func serverCommand(program string, args []string) []Command {
	if program == "" {
		return nil
	}
	return []Command{{Argv: append([]string{program}, args...)}}
}
