package natsqueue

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
)

// Access says where the server is, and how to prove who we are. All but URL name files.
type Access struct {
	URL           string // or several, parted by commas
	Creds, NKey   string
	CA, Cert, Key string
}

// address returns the URL without its secrets. A malformed one is never quoted: any part may be a secret.
func (a Access) address() (string, error) {
	errMalformed := errors.New("--nats: write nats://HOST:PORT or tls://HOST:PORT, with USER:PASSWORD@ or TOKEN@ before HOST if need be; " +
		"in those, write characters such as / , # and ? as %2F, %2C, %23 and %3F")
	var shown []string
	for text := range strings.SplitSeq(a.URL, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) ||
			u.User == nil && strings.Contains(a.URL, "@") || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return "", errMalformed
		}
		shown = append(shown, u.Scheme+"://"+u.Host)
	}
	return strings.Join(shown, ","), nil
}

func (a Access) options() ([]nats.Option, error) {
	switch {
	case (a.Cert == "") != (a.Key == ""):
		return nil, errors.New("--nats-cert and --nats-key go together; give both")
	case a.Creds != "" && a.NKey != "":
		return nil, errors.New("--nats-creds holds a key already; leave --nats-nkey out")
	}
	var options []nats.Option
	for _, file := range []struct {
		flag, path, holds string
		option            func() (nats.Option, error)
	}{
		{"creds", a.Creds, "a user's JWT and seed, as nsc writes them", func() (nats.Option, error) { return credentials(a.Creds) }},
		{"nkey", a.NKey, "a user's seed, which starts with SU", func() (nats.Option, error) { return nats.NkeyOptionFromSeed(a.NKey) }},
		{"ca", a.CA, "certificates in PEM", func() (nats.Option, error) { return nats.RootCAs(a.CA), nil }},
		{"key", a.Key, "", nil},
		{"cert", a.Cert, "the certificate of --nats-key, both in PEM", func() (nats.Option, error) { return nats.ClientCert(a.Cert, a.Key), nil }},
	} {
		if file.path == "" {
			continue
		}
		if _, err := os.ReadFile(file.path); err != nil {
			return nil, fmt.Errorf("--nats-%s: %w", file.flag, errors.Unwrap(err)) // the secret itself may have been given as the path
		}
		if file.option == nil {
			continue
		}
		option, err := file.option()
		if err != nil || option(new(nats.Options)) != nil {
			return nil, fmt.Errorf("--nats-%s %s: name a file that holds %s", file.flag, file.path, file.holds)
		}
		options = append(options, option)
	}
	return options, nil
}

// credentials checks the file's seed at once, which the client would do only when a server asks.
func credentials(path string) (nats.Option, error) {
	_, err := nats.NkeyOptionFromSeed(path)
	return nats.UserCredentials(path), err
}

// explain turns a failure to connect into its cause and remedy.
func explain(address string, err error) error {
	var (
		unknownSigner x509.UnknownAuthorityError
		badServer     *tls.CertificateVerificationError
		network       *net.OpError
	)
	text := strings.ToLower(err.Error()) // the server's refusals are only text
	what, remedy := "cannot be reached", "start one with nats-server -js, or check the host and the port"
	switch {
	case errors.As(err, &unknownSigner):
		what, remedy = "has a certificate from an unknown authority", "name the authority's certificate with --nats-ca"
	case errors.As(err, &badServer):
		what, remedy = "has a certificate that does not hold", "use a name that the certificate has, or renew it"
	case errors.Is(err, nats.ErrSecureConnWanted):
		what, remedy = "has no TLS", "set that up on the server, or use nats:// with no certificate"
	case errors.Is(err, nats.ErrTLS), errors.As(err, &network) && network.Op == "remote error":
		what, remedy = "broke off the TLS handshake", "give a certificate that it trusts, with --nats-cert and --nats-key"
	case strings.Contains(text, "authorization"), strings.Contains(text, "authentication"), errors.Is(err, nats.ErrNkeysNotSupported):
		what, remedy = "refuses the credentials", "put USER:PASSWORD@ or TOKEN@ before the host, or use --nats-creds or --nats-nkey"
	}
	return fmt.Errorf("the NATS server at %s %s (%s); %s", address, what, strings.TrimPrefix(err.Error(), "nats: "), remedy)
}
