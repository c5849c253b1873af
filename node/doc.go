// Package node is what a machine does with its memory: the API behind every
// front door, be it the command line, a hook, MCP or HTTP.
//
// Call [ConfigFromEnv] and [Open], and name a project with [Node.Project]. Then:
//
//   - write with [Node.Add], [Node.Edit] and [Node.Forget];
//   - read with [Node.Get], [Node.List], [Node.Recall], [Node.Since] and [Node.History];
//   - make text for an agent with [Node.StartPack] and [Node.Assist];
//   - log a session with [Node.Log] or [Node.Append], and distil it with [Node.Consolidate];
//   - decide on proposals with [Node.Inbox] and [Node.Approve];
//   - move memory with [Node.Import], [Node.Export], [Node.Backup] and [Restore];
//   - reach other machines through [Node.Replica] and [Node.SyncStatus].
//
// A write that returns without an error is on disk. Its text has been checked, and its secrets
// masked. A refusal of the caller's input matches [ErrInvalid], and says what to do instead. Only
// [Node.Embed] and [Node.Consolidate] use the network, and only when they are told to. A type whose
// fields have JSON tags is what commands print: later releases may add keys, and remove none.
// They may add fields to any struct, so name the fields in a literal.
package node
