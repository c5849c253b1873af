package guard

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"
)

// A socketID is the kernel's inet_diag_sockid; see sock_diag(7).
type socketID struct {
	FromPort, ToPort [2]byte
	From, To         [16]byte
	Interface        uint32
	Cookie           uint64
}

// socketOwner asks the kernel who opened the TCP socket that leads from one local address to another.
func socketOwner(from, to netip.AddrPort) (uid int, known bool) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return 0, false
	}
	defer unix.Close(fd)
	const all = 1<<64 - 1
	request := struct {
		unix.NlMsghdr
		Family, Protocol, _, _ uint8
		States                 uint32
		ID                     socketID
	}{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: all >> 32, ID: socketID{Cookie: all}}
	request.NlMsghdr = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	if from.Addr().Unmap().Is4() {
		request.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(request.ID.FromPort[:], from.Port())
	binary.BigEndian.PutUint16(request.ID.ToPort[:], to.Port())
	copy(request.ID.From[:], from.Addr().Unmap().AsSlice())
	copy(request.ID.To[:], to.Addr().Unmap().AsSlice())
	message, _ := binary.Append(nil, binary.NativeEndian, request) // it has a fixed size
	if unix.Sendto(fd, message, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}) != nil {
		return 0, false
	}

	var reply struct {
		unix.NlMsghdr
		_   [4]uint8
		_   socketID
		_   [3]uint32
		UID uint32
	}
	message = make([]byte, 1024)
	size, _, err := unix.Recvfrom(fd, message, unix.MSG_DONTWAIT) // the kernel has answered within Sendto
	if err == nil {
		_, err = binary.Decode(message[:size], binary.NativeEndian, &reply)
	}
	return int(reply.UID), err == nil && reply.Type == unix.SOCK_DIAG_BY_FAMILY
}
