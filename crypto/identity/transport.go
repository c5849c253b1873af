package identity

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const certificatePurpose = "transport certificate v1"

// ErrCertificate means that a peer could not show which device it is.
var ErrCertificate = errors.New("the peer's certificate does not match its connection")

// TransportKey returns the key for network connections. It is the same at every
// start, so remembered addresses stay good, but differs in a copy of the home
// folder, because a host cannot dial its own key and a clone must reach its twin.
func (d *Device) TransportKey() ed25519.PrivateKey {
	return d.derive("transport key\x00" + d.place)
}

// Afresh returns d with a transport key that no other holder of its secret has.
func (d Device) Afresh() *Device {
	d.place = rand.Text()
	return &d
}

// Certify states that connections made with the transport key are this device's.
func (d *Device) Certify(transport ed25519.PublicKey) []byte {
	id := d.ID()
	return append(id[:], d.Sign(certificatePurpose, transport)...)
}

// CheckCertificate returns the device behind a connection, given the key that
// the connection itself authenticated.
func CheckCertificate(certificate []byte, transport ed25519.PublicKey) (ID, error) {
	if len(certificate) != len(ID{})+SignatureSize {
		return ID{}, ErrCertificate
	}
	id := ID(certificate)
	if !id.Verify(certificatePurpose, transport, certificate[len(id):]) {
		return ID{}, ErrCertificate
	}
	return id, nil
}

// place describes one copy of the key file. The host name is left out, since
// laptops change theirs from one network to the next.
func place(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	machine, _ := os.ReadFile("/etc/machine-id") // tells disk images apart, where it exists
	return fmt.Sprintf("%s\x00%d\x00%s", path, fileNumber(info), machine), nil
}
