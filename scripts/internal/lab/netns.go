package lab

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Namespace is a network namespace. Nothing in one leads out of the lab: even
// a bridge lies in a namespace of its own.
type Namespace struct {
	// Hostname, if set, is what commands inside take their machine's name to be.
	Hostname string

	lab   *Lab
	name  string
	links int
}

// Namespace adds a namespace with only loopback, such as a router starts with.
func (l *Lab) Namespace() *Namespace {
	l.t.Helper()
	n := &Namespace{lab: l, name: "engrim-" + strings.ToLower(rand.Text()[:10])}
	l.system("ip", "netns", "add", n.name)
	l.t.Cleanup(func() { _ = exec.Command("ip", "netns", "delete", n.name).Run() })
	n.Exec("ip", "link", "set", "lo", "up")
	return n
}

func (l *Lab) system(argv ...string) string {
	l.t.Helper()
	out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		l.t.Fatalf("%s: %v (this needs root, iproute2, nftables and tcpdump)\n%s", strings.Join(argv, " "), err, out)
	}
	return string(out)
}

// prefix is what runs a command inside n. Each part replaces itself with the next.
func (n *Namespace) prefix() []string {
	if n == nil {
		return nil
	}
	prefix := []string{"ip", "netns", "exec", n.name}
	if n.Hostname != "" {
		prefix = append(prefix, "/usr/bin/unshare", "--uts", "/bin/sh", "-c", `/bin/hostname "$0" && exec "$@"`, n.Hostname)
	}
	return prefix
}

// Exec runs a system command, such as ip or nft, inside the namespace.
func (n *Namespace) Exec(argv ...string) string {
	n.lab.t.Helper()
	return n.lab.system(slices.Concat(n.prefix(), argv)...)
}

// Bridge is an Ethernet switch.
type Bridge struct{ *Namespace }

// Bridge adds a switch.
func (l *Lab) Bridge() Bridge {
	l.t.Helper()
	b := Bridge{l.Namespace()}
	for _, name := range []string{"br0", "br1"} {
		b.Exec("ip", "link", "add", name, "up", "type", "bridge", "mcast_snooping", "0")
	}
	return b
}

// Cable joins a namespace to a bridge.
type Cable struct {
	// Interface is the name of its end in the namespace: eth0, eth1 and so on.
	Interface string
	bridge    Bridge
	port      string
}

// Plug connects the namespace to a bridge, with an address such as 10.0.0.2/24.
func (n *Namespace) Plug(b Bridge, address string) Cable {
	n.lab.t.Helper()
	c := Cable{Interface: fmt.Sprint("eth", n.links), bridge: b, port: fmt.Sprint("port", b.links)}
	n.links++
	b.links++
	n.Exec("ip", "link", "add", c.Interface, "type", "veth", "peer", "name", c.port, "netns", b.name)
	n.Exec("ip", "address", "add", address, "dev", c.Interface)
	n.Exec("ip", "link", "set", c.Interface, "up")
	b.Exec("ip", "link", "set", c.port, "master", "br0", "up")
	return c
}

// Cut drops all traffic, without either end seeing its link go down.
func (c Cable) Cut() { c.bridge.Exec("ip", "link", "set", c.port, "nomaster") }

// Divert leaves the cable in reach of only those that are diverted too.
func (c Cable) Divert() { c.bridge.Exec("ip", "link", "set", c.port, "master", "br1") }

// Isolate keeps the cable from reaching those that are isolated too, or ends that.
func (c Cable) Isolate(on bool) {
	c.bridge.Exec("ip", "link", "set", c.port, "type", "bridge_slave", "isolated", map[bool]string{true: "on", false: "off"}[on])
}

// Mend undoes [Cable.Cut] and [Cable.Divert].
func (c Cable) Mend() { c.bridge.Exec("ip", "link", "set", c.port, "master", "br0") }

// Unplug removes the cable, and with it the namespace's address.
func (c Cable) Unplug() { c.bridge.Exec("ip", "link", "delete", c.port) }

// Capture records all that crosses the bridge, until stop returns the file.
func (b Bridge) Capture() (stop func() (file string)) {
	b.lab.t.Helper()
	file := filepath.Join(b.lab.dir, b.name+".pcap")
	argv := slices.Concat(b.prefix(), []string{"tcpdump", "-i", "br0", "-n", "-U", "--immediate-mode", "-Z", "root", "-w", file})
	p := b.lab.start(exec.Command(argv[0], argv[1:]...))
	b.lab.Await("tcpdump listens", func() bool {
		if p.Exited() {
			b.lab.t.Fatalf("%v", p.Wait())
		}
		return strings.Contains(p.Stderr(), "listening on")
	})
	return func() string {
		p.Stop()
		return file
	}
}

// Host adds a machine inside a namespace. It has engrim's default settings: it
// listens on every interface, uses mDNS, and pairing leaves a node running.
func (l *Lab) Host(name string, n *Namespace) *Machine { return l.machine(name, n) }
