package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sys/unix"

	"github.com/signsafe/signsafe/internal/pgtest"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

const passphrase = "four rather random words"

// atTerminal runs the program with a terminal of its own, and types the answers to its questions.
func (env shell) atTerminal(t *testing.T, answers []string, args ...string) result {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	noError(t, err)
	defer master.Close()
	noError(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	noError(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	noError(t, err)
	defer terminal.Close()
	var output strings.Builder
	cmd := exec.Command(installed(t, "signguard"), args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append([]string{}, env...), terminal, &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	noError(t, cmd.Start())
	_, err = master.WriteString(strings.Join(answers, "\n") + "\n")
	noError(t, err)
	_ = cmd.Wait()
	return result{status: cmd.ProcessState.ExitCode(), stdout: output.String()}
}

func TestEncryptAKeyAtATerminal(t *testing.T) {
	t.Parallel()
	h := newHome(t, t.TempDir())
	h.env().atTerminal(t, []string{passphrase, "a slip of the hand"}, "encrypt-key").want(t, 2, "differ")
	h.env().run("", "encrypt-key", "--unlock", "file:"+write(t, "short")).want(t, 2, "fewer than 12")
	printed := h.env().atTerminal(t, []string{passphrase, passphrase}, "encrypt-key").want(t, 0).without(t, passphrase)
	h.env().run("", "encrypt-key").want(t, 2, "exists, and was left")
	noError(t, os.Remove(h.path("wallet.json")))
	env := append(h.env(), regexp.MustCompile(`SIGNGUARD_\w+=\S+`).FindAllString(printed.stdout, -1)...)

	env.atTerminal(t, []string{passphrase}, "doctor").want(t, 0, "SOUND", "encrypted with age", h.wallet.String())
	underSystemd := append(env, "SIGNGUARD_KEY_UNLOCK=credential:wallet")
	underSystemd.run("", "doctor").want(t, 0, "INCOMPLETE", "the key was not opened", h.wallet.String())
	underSystemd.run("", "budget").want(t, 0)
}

func TestTheCanaryPassesADescriptorOn(t *testing.T) {
	t.Parallel()
	generated, err := age.GenerateX25519Identity()
	noError(t, err)
	identity := generated.String()
	dir, unlock := t.TempDir(), write(t, identity)
	made := shell{}.paste(t, "", fmt.Sprintf("signguard init --dir %s --rpc %s --unlock fd:5 5<%s", dir, chain.URL(), unlock)).want(t, 0)
	wallet := regexp.MustCompile(`devnet: (\w+)`).FindStringSubmatch(made.stdout)[1]
	env := shell{"SIGNGUARD_ENV_FILE=" + filepath.Join(dir, "signguard.env")}
	env.paste(t, "", fmt.Sprintf("signguard canary --wallet %s -- wallet-server 5<%s", wallet, unlock)).want(t, 0).without(t, identity)
}

// TestAServerIsWatchedAndAccountedFor runs both kinds of server on one ledger, as replicas.
func TestAServerIsWatchedAndAccountedFor(t *testing.T) {
	t.Parallel()
	notices := make(chan string, 16)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		notices <- r.Header.Get("Tags")
	}))
	t.Cleanup(receiver.Close)
	node, key, payee := chain.NewNode(), chain.NewWallet(5*oneSOL), guardtest.NewAddress()
	env := shell{
		"SIGNGUARD_RPC_URL=" + node.URL(), "SIGNGUARD_KEY_FILE=" + write(t, key.String()),
		"SIGNGUARD_LEDGER=" + filepath.Join(t.TempDir(), "ledger.db"),
		"SIGNGUARD_IDENTITIES_FILE=" + filepath.Join(t.TempDir(), "identities.json"),
		"SIGNGUARD_WEBHOOK_URL=" + receiver.URL, "SIGNGUARD_WEBHOOK_FORMAT=ntfy",
		"SIGNGUARD_POLICY_FILE=" + write(t, `
			max_spend = { SOL = "1" }
			budgets = [{ asset = "SOL", max = "2", window = "24h" }]
			approval = { unattended = { SOL = "0.5" }, anyone = true }
			identities.bot = { tools = ["send"], assets = ["SOL"], any_recipient = true }
			identities.other = { tools = ["send"], budgets = [{ signatures = 5, window = "1h" }] }
			identities.monitor = { tools = ["metrics"] }`),
	}
	credentials := map[string]string{}
	for _, name := range []string{"bot", "monitor"} {
		file := filepath.Join(t.TempDir(), name)
		env.run("", "identity", "issue", name, "--out", file).want(t, 0)
		credentials[name] = strings.TrimSpace(contentOf(t, file))
	}
	start := func(program string, args ...string) string {
		url, _ := env.start(t, program, args...)
		return regexp.MustCompile(`^http://[\d.:]+`).FindString(url)
	}
	ask := func(method, url, identity, body string) result {
		request, _ := http.NewRequest(method, url, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+credentials[identity])
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		noError(t, err)
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return result{status: response.StatusCode, stdout: string(text)}
	}
	service, mcp := start("signguard", "serve", "--listen", "127.0.0.1:0"), start("wallet-server", "-http", "127.0.0.1:0")
	send := func(lamports uint64, stated, name string) result {
		return ask("POST", service+"/v1/send", "bot", fmt.Sprintf(`{"transaction":%q,"spend":{"SOL":%q},"idempotency_key":%q}`,
			payment(key.PublicKey(), payee, lamports).MustToBase64(), stated, name))
	}
	send(oneSOL/4, "0.25", "=invoice").want(t, 200, "landed")
	send(oneSOL, "0.25", "theft")
	send(oneSOL, "1", "large")

	ask("GET", service+"/metrics", "bot", "").want(t, 200, `{code="",decision="signed"} 1`,
		`{code="spend_exceeded",decision="refused"} 1`, `{code="",decision="pending"} 1`).without(t, `holder="other"`)
	for _, url := range []string{service, mcp} {
		ask("GET", url+"/readyz", "", "").want(t, 200, "ready")
		ask("GET", url+"/metrics", "", "").want(t, 401).without(t, "signguard_")
		ask("GET", url+"/metrics", "monitor", "").want(t, 200, "signguard_pending_proposals 1", "signguard_node_up 1",
			"signguard_unknown_payments 0", `signguard_budget_used{asset="SOL",holder="(wallet)",window="24h"} 2.50005e+08`,
			`signguard_budget_max{asset="signatures",holder="other",window="1h"} 5`)
	}
	env.run("", "freeze").want(t, 0)
	node.FailNext("getEpochInfo", 1000, http.StatusBadGateway)
	time.Sleep(time.Second) // for which the last answer serves
	for _, url := range []string{service, mcp} {
		ask("GET", url+"/readyz", "", "").want(t, 503, "signing is frozen, the node is down")
	}
	for _, want := range []string{"payment.blocked", "proposal.waiting", "signing.frozen"} {
		select {
		case got := <-notices:
			if got != want {
				t.Errorf("told of %s, not of %s", got, want)
			}
		case <-time.After(time.Minute):
			t.Fatal("never told of", want)
		}
	}
	env.run("", "report", "--csv", "--since", "1h").want(t, 0, ",bot,send,"+payee.String()+",SOL,0.25,,0.000005,,", ",'=invoice,landed,")
	env.run("", "report").want(t, 0, "1 movement.", "0.000005")
	env.run("", "report", "--until", "1h").want(t, 0, "0 movements")
	env.run("", "report", "--since", "1h", "--until", "2h").want(t, 2, "must come before")
}

func TestNoCommandCreatesTables(t *testing.T) {
	t.Parallel()
	url := pgtest.Start(t).NewDatabase()
	env := shell{"SIGNGUARD_LEDGER=" + url}
	for _, args := range []string{
		"freeze", "freeze --status", "freeze --lift", "pending", "audit", "report", "release", "repair --accept-loss",
		"deny 0123456789ab", "approve 0123456789ab", "policy", "budget --wallet " + guardtest.NewAddress().String(),
	} {
		env.run("", strings.Fields(args)...).want(t, 2, "it has no ledger")
	}
	conn, err := pgx.Connect(t.Context(), url)
	noError(t, err)
	defer conn.Close(t.Context())
	var tables int
	noError(t, conn.QueryRow(t.Context(), "SELECT count(*) FROM pg_class WHERE relname LIKE 'signguard%'").Scan(&tables))
	if tables > 0 {
		t.Errorf("%d relations were created", tables)
	}
}
