package node

import "engrim/store"

// teamOf returns the space that an ordinary new record of p goes to, and p's name there.
func (n *Node) teamOf(tx *store.Tx, p Project) (store.Space, string, error) {
	f := &fields{set: map[string]string{store.FieldProject: p.Name}}
	space, err := n.route(tx, p, f)
	return space, f.set[store.FieldProject], err
}
