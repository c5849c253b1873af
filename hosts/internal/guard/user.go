package guard

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
)

// OnlyUser returns why a request over loopback must be refused, if the system says that it comes
// from an account other than uid's or root's. It is for a server that takes no token.
func OnlyUser(r *http.Request, uid int) error {
	server, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if client, err := netip.ParseAddrPort(r.RemoteAddr); err == nil && server != nil {
		if owner, known := socketOwner(client, server.AddrPort()); known && owner != uid && owner != 0 {
			return errors.New("this server gives out its user's memory, and the request comes from another account; run it under the agent's account")
		}
	}
	return nil
}
