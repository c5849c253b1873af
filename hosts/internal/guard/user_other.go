//go:build !linux

package guard

import "net/netip"

func socketOwner(_, _ netip.AddrPort) (uid int, known bool) { return 0, false }
