package natsqueue

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nkeys"

	"github.com/binexec/binexec/cmd/binexec/internal/natsqueue/natstest"
)

// secret is part of every password and token, right or wrong.
const secret = "hunter"

func expectRefusal(t *testing.T, access Access, words ...string) {
	t.Helper()
	link, err := Connect(t.Context(), access, func(string, ...any) {})
	if err == nil {
		link.Close()
		t.Fatalf("%+v was let in", access)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) || strings.Contains(err.Error(), secret) {
			t.Errorf("%+v: %q should name %q, and no secret", access, err, word)
		}
	}
}

func expectCampaign(t *testing.T, access Access) {
	t.Helper()
	starter := join(t, access)
	if strings.Contains(starter.Address(), secret) {
		t.Errorf("the address is %s", starter.Address())
	}
	join(t, access).work(1, double)
	c := starter.start(Offer{})
	expectDoubles(t, c, submit(t, c, noise(10), noise(600<<10)))
}

func save(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestPasswordsAndTokens(t *testing.T) {
	t.Parallel()
	at := natstest.Start(t, `authorization { user: ann, password: "hunter/2" }`).Address
	expectCampaign(t, Access{URL: "nats://ann:hunter%2F2@" + at})
	expectRefusal(t, Access{URL: "nats://ann:hunter3@" + at}, at, "refuses the credentials")
	expectRefusal(t, Access{URL: at}, "refuses the credentials", "--nats-creds")

	at = natstest.Start(t, `authorization { token: hunter2 }`).Address
	expectCampaign(t, Access{URL: "hunter2@" + at})
	expectRefusal(t, Access{URL: "nats://hunter3@" + at}, "refuses the credentials")
}

func TestMalformedAddressesAreNotQuoted(t *testing.T) {
	for _, url := range []string{"ann:hunter/2@h", "hunter/2@h", "hunter,2@h", "hunter#2@h", "hunter?2@h", "ann:hunter%@h", "http://hunter@h", "hunter@", "a,", " "} {
		if shown, err := (Access{URL: url}).address(); err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%q: %q, %v", url, shown, err)
		}
	}
	if shown, err := (Access{URL: "hunter@a:1, tls://ann:hunter@[::1]:2"}).address(); shown != "nats://a:1,tls://[::1]:2" {
		t.Errorf("%q, %v", shown, err)
	}
}

func TestServersThatCannotBeUsed(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t, "jetstream: disabled")
	expectRefusal(t, Access{URL: server.URL()}, "has no JetStream", "-js")
	expectRefusal(t, Access{URL: "tls://" + server.Address}, "has no TLS")
	server.Stop(syscall.SIGKILL)
	expectRefusal(t, Access{URL: "ann:hunter2@" + server.Address}, "cannot be reached", "nats-server -js")

	server = natstest.Start(t, `accounts { small { jetstream { max_streams: 1 }, users: [{ user: ann, password: hunter2 }] } }`+
		fmt.Sprintf("\njetstream { store_dir: %q }", t.TempDir()))
	m := join(t, Access{URL: "ann:hunter2@" + server.Address})
	if _, err := m.Start(t.Context(), Offer{}); err == nil || !strings.Contains(err.Error(), "cannot hold the campaign") || len(m.streams()) > 0 {
		t.Errorf("%v, leaving %v", err, m.streams())
	}
}

func TestTheSubjectsThatAUserNeeds(t *testing.T) {
	t.Parallel()
	const needed = `["binexec.>", "$JS.>", "$O.>", "_INBOX.>"]`
	at := natstest.Start(t, `authorization { users: [
		{ user: ann, password: hunter2, permissions: { publish: `+needed+`, subscribe: `+needed+` } }
		{ user: bob, password: hunter2, permissions: { publish: "other" } }
	] }`).Address
	expectCampaign(t, Access{URL: "ann:hunter2@" + at})
	expectRefusal(t, Access{URL: "bob:hunter2@" + at}, "denies this user a subject", "binexec.>")
}

type keyPair struct {
	nkeys.KeyPair
	public string
	seed   []byte
}

func newKeyPair(t *testing.T, kind nkeys.PrefixByte) (k keyPair) {
	var err error
	k.KeyPair, err = nkeys.CreatePair(kind)
	check(t, err)
	k.public, err = k.PublicKey()
	check(t, err)
	k.seed, err = k.Seed()
	check(t, err)
	return k
}

func TestNKeys(t *testing.T) {
	t.Parallel()
	user := newKeyPair(t, nkeys.PrefixByteUser)
	url := natstest.Start(t, fmt.Sprintf("authorization { users: [{ nkey: %s }] }", user.public)).URL()
	expectCampaign(t, Access{URL: url, NKey: save(t, user.seed)})
	expectRefusal(t, Access{URL: url, NKey: save(t, newKeyPair(t, nkeys.PrefixByteUser).seed)}, "refuses the credentials")
	expectRefusal(t, Access{URL: url, NKey: save(t, []byte("hunter2"))}, "--nats-nkey", "a user's seed")
	expectRefusal(t, Access{URL: url, NKey: "hunter2"}, "--nats-nkey", "no such file")
}

// issue returns a JWT about subject.
func (k keyPair) issue(t *testing.T, subject keyPair, claims string) string {
	payload, err := json.Marshal(map[string]any{"iss": k.public, "sub": subject.public, "iat": 1, "nats": json.RawMessage(claims)})
	check(t, err)
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(`{"typ":"JWT","alg":"ed25519-nkey"}`)) + "." + encode(payload)
	signature, err := k.Sign([]byte(signed))
	check(t, err)
	return signed + "." + encode(signature)
}

func TestCredentialsFiles(t *testing.T) {
	t.Parallel()
	const unlimited = `"subs": -1, "data": -1, "payload": -1`
	operator, system, account := newKeyPair(t, nkeys.PrefixByteOperator), newKeyPair(t, nkeys.PrefixByteAccount), newKeyPair(t, nkeys.PrefixByteAccount)
	url := natstest.Start(t, fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload { %[2]s: %q, %s: %q }",
		operator.issue(t, operator, `{"type": "operator", "version": 2}`),
		system.public, operator.issue(t, system, `{"type": "account", "version": 2, "limits": {"conn": -1, "imports": -1, "exports": -1, `+unlimited+`}}`),
		account.public, operator.issue(t, account, `{"type": "account", "version": 2, "limits": {"conn": -1, "disk_storage": -1, "streams": -1, "consumer": -1, `+unlimited+`}}`),
	)).URL()
	credsFrom := func(issuer keyPair) string {
		user := newKeyPair(t, nkeys.PrefixByteUser)
		return save(t, fmt.Appendf(nil, "-----BEGIN NATS USER JWT-----\n%s\n------END NATS USER JWT------\n\n-----BEGIN USER NKEY SEED-----\n%s\n------END USER NKEY SEED------\n",
			issuer.issue(t, user, `{"type": "user", "version": 2, `+unlimited+`}`), user.seed))
	}
	expectCampaign(t, Access{URL: url, Creds: credsFrom(account)})
	expectRefusal(t, Access{URL: url, Creds: credsFrom(newKeyPair(t, nkeys.PrefixByteAccount))}, "refuses the credentials")
	expectRefusal(t, Access{URL: url, Creds: save(t, []byte("hunter2"))}, "--nats-creds", "JWT and seed")
}

type certificate struct {
	*x509.Certificate
	private   *ecdsa.PrivateKey
	file, key string
}

// certify makes a certificate for loopback. With no signer it is an authority's.
func certify(t *testing.T, name string, signer *certificate) *certificate {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	c := &certificate{private: private, Certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: signer == nil, BasicConstraintsValid: true,
	}}
	if signer == nil {
		signer = c
	}
	signed, err := x509.CreateCertificate(rand.Reader, c.Certificate, signer.Certificate, private.Public(), signer.private)
	check(t, err)
	key, err := x509.MarshalECPrivateKey(private)
	check(t, err)
	c.file = save(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
	c.key = save(t, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: key}))
	return c
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	authority := certify(t, "authority", nil)
	server, client, stranger := certify(t, "server", authority), certify(t, "client", authority), certify(t, "stranger", nil)
	url := "tls://" + natstest.Start(t, fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %q, verify: true, timeout: 30 }",
		server.file, server.key, authority.file)).Address
	expectCampaign(t, Access{URL: url, CA: authority.file, Cert: client.file, Key: client.key})
	expectRefusal(t, Access{URL: url, Cert: client.file, Key: client.key}, "unknown authority", "--nats-ca")
	expectRefusal(t, Access{URL: url, CA: authority.file}, "--nats-cert")
	expectRefusal(t, Access{URL: url, CA: authority.file, Cert: stranger.file, Key: stranger.key}, "--nats-cert")
	expectRefusal(t, Access{URL: url, Cert: client.file}, "give both")
	expectRefusal(t, Access{URL: url, Cert: client.file, Key: stranger.key}, "the certificate of --nats-key")
	expectRefusal(t, Access{URL: url, CA: client.key}, "certificates in PEM")
}
