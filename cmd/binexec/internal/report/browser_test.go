package report

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A browser is a page of headless Chromium, driven by the DevTools protocol over pipes.
type browser struct {
	t        *testing.T
	requests *os.File
	replies  *bufio.Reader
	latest   int
	session  string
	events   []message
}

type message struct {
	ID     int             `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
}

type params = map[string]any

func startBrowser(t *testing.T) *browser {
	t.Helper()
	const patience = 3 * time.Minute // for one that hangs
	args := strings.Fields(`--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-extensions
		--disable-background-networking --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1200,800`)
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start otherwise
	}
	chromium := testbuild.Need(t, "chromium")
	profile, err := os.MkdirTemp("", "chromium")
	must(t, err)
	theirRequests, requests, err := os.Pipe()
	must(t, err)
	replies, theirReplies, err := os.Pipe()
	must(t, err)
	ctx, stop := context.WithTimeout(context.Background(), patience)
	command := exec.CommandContext(ctx, chromium, append(args, "--user-data-dir="+profile, "--host-resolver-rules=MAP * ~NOTFOUND", "about:blank")...)
	command.ExtraFiles, command.SysProcAttr = []*os.File{theirRequests, theirReplies}, &syscall.SysProcAttr{Setpgid: true}
	command.Env = append(os.Environ(), "HOME="+profile, "TMPDIR="+profile)
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	t.Cleanup(func() {
		stop()
		_ = command.Wait() // it was killed
		requests.Close()
		replies.Close()
		os.RemoveAll(profile)
	})
	must(t, command.Start())
	theirRequests.Close()
	theirReplies.Close()

	b := &browser{t: t, requests: requests, replies: bufio.NewReader(replies)}
	var page struct{ TargetID, SessionID string }
	must(t, json.Unmarshal(b.call("Target.createTarget", params{"url": "about:blank"}), &page))
	must(t, json.Unmarshal(b.call("Target.attachToTarget", params{"targetId": page.TargetID, "flatten": true}), &page))
	b.session = page.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", params{})
	}
	return b
}

func (b *browser) call(method string, arguments params) json.RawMessage {
	b.t.Helper()
	b.latest++
	request := params{"id": b.latest, "method": method, "params": arguments}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, _ := json.Marshal(request)
	_, err := b.requests.Write(append(data, 0))
	must(b.t, err)
	for {
		var reply message
		data, err := b.replies.ReadBytes(0)
		must(b.t, err)
		must(b.t, json.Unmarshal(data[:len(data)-1], &reply))
		switch {
		case reply.ID != b.latest:
			b.events = append(b.events, reply)
		case reply.Error != nil:
			b.t.Fatalf("%s: %s", method, reply.Error)
		default:
			return reply.Result
		}
	}
}

// evaluate returns the value of an expression in which $ and $$ select elements.
func (b *browser) evaluate(expression string) string {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	must(b.t, json.Unmarshal(b.call("Runtime.evaluate", params{"expression": expression, "includeCommandLineAPI": true, "returnByValue": true}), &reply))
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return fmt.Sprint(reply.Result.Value)
}

// expect waits for an expression to have a value, since a page loads and follows links in its own time.
func (b *browser) expect(expression, want string) {
	b.t.Helper()
	const patience = time.Minute
	for began := time.Now(); b.evaluate(expression) != want; time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > patience {
			b.t.Fatalf("%s is %s, want %s", expression, b.evaluate(expression), want)
		}
	}
}

func (b *browser) press(key string, code int) {
	for _, kind := range []string{"keyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", params{"type": kind, "key": key, "windowsVirtualKeyCode": code})
	}
}

func testInBrowser(t *testing.T, s specimen) {
	s.report(t, Options{})
	b := startBrowser(t)
	b.call("Page.navigate", params{"url": "file://" + filepath.Join(s.out, fileName)})
	const firstName = `$("#table td .code")?.textContent`
	b.expect(firstName, "main")

	b.evaluate(`$("[data-key=share] button").click()`)
	b.expect(`$("#table tbody tr").lastChild.textContent + $("[data-key=share]").ariaSort`, "100%descending")
	b.evaluate(`$("[data-key=share] button").click()`)
	b.expect(firstName, "never")

	b.press("/", 191)
	b.call("Input.insertText", params{"text": "ONERROR"})
	b.expect(`$$("#table td:first-child .code").map((name) => name.textContent).join()`, hostileSeen)
	b.evaluate(`$("#table a").click()`)
	b.expect(`$("#viewer").open && $("#function-name").textContent`, hostileSeen)
	b.expect(`$("#graph .block.covered.way text").textContent`, hostileSeen+":")
	b.expect(`$("#disassembly .literal").textContent`, `"`+markup+`"`)
	b.expect(`$("#source .selected").textContent.includes("`+markup+`")`, "true")
	b.press("Escape", 27)
	b.expect(`$("#viewer").open + location.hash`, "false")

	b.evaluate(`$$("#targets article")[1].querySelector("dd a").click()`)
	b.expect(`$("#source .selected.covered.way")?.textContent.includes("in[1] == 'n'")`, "true")
	b.press("j", 74)
	b.expect(`$("#source .selected.missed.way")?.textContent.trim().endsWith("never();")`, "true")
	b.expect(`getComputedStyle($("#graph .missed rect")).fill !== getComputedStyle($("#graph .covered rect")).fill`, "true")
	b.press("c", 67)
	b.expect(`$("#function-name").textContent`, "never")
	b.evaluate(`history.back()`)
	b.expect(`$("#function-name").textContent`, "main")

	b.expect(`[window.hit, $$("img").length, document.scripts.length].join()`, ",0,2")
	requests := 0
	for _, event := range b.events {
		switch event.Method {
		case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded":
			t.Errorf("%s: %s", event.Method, event.Params)
		case "Network.requestWillBeSent":
			requests++
		}
	}
	if requests != 1 {
		t.Errorf("%d requests, where only the page itself is needed", requests)
	}
	b.expect(`try { document.body.innerHTML = "<img>" } catch { "refused" }`, "refused")
}
