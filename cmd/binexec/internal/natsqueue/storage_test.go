package natsqueue

import (
	"fmt"
	"testing"

	"github.com/binexec/binexec/cmd/binexec/internal/natsqueue/natstest"
)

func TestAccountsWithLimits(t *testing.T) {
	for name, c := range map[string]struct{ server, account string }{
		"pending messages of the server":  {server: "limits { max_ack_pending: 1000 }"},
		"pending messages of the account": {account: "max_ack_pending: 10"},
		"sizes must be stated":            {account: "max_file: 1G, max_bytes_required: true"},
		"a size for each stream":          {account: "disk_max_stream_bytes: 8M, max_bytes_required: true"},
		"a small server":                  {server: "max_file_store: 64M", account: "max_bytes_required: true"},
		"memory only":                     {account: "max_file: 0, max_mem: 64M"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := natstest.Start(t, fmt.Sprintf("jetstream { store_dir: %q, %s }\n"+
				"accounts { A { jetstream { %s }, users: [{ user: ann, password: hunter2 }] } }", t.TempDir(), c.server, c.account))
			expectCampaign(t, Access{URL: "ann:hunter2@" + server.Address})
		})
	}
}
