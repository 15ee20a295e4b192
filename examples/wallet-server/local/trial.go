package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/examples/internal/playground"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/internal/trial"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/console"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/ledger"
)

const usualPort = 8404

func mainWithConsole() {
	flag.Bool("console", true, "serve the operators' console, and run simulated agents")
	port := flag.Int("port", usualPort, "the console's `port` on loopback; 0 is any free one")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := runTrial(ctx, *port, os.Stderr)
	wasStopped := ctx.Err() != nil
	stop()
	if err != nil && !wasStopped {
		fmt.Fprintln(os.Stderr, "local:", err)
		os.Exit(2)
	}
}

const welcome = `This is a local chain. Nothing on it is real, and all of it goes when you press Ctrl-C.

  Open %s/enrol

Make a key there, and let the trial add it. Three simulated agents are at work: they pay, get refused, and wait for you.
A simulated colleague gives the other approval where two are needed.

The commands work too, with --env-file %s
`

// runTrial serves until ctx ends. The console is on loopback alone, since whoever reaches it can become an operator.
func runTrial(ctx context.Context, port int, out io.Writer) error {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil && port == usualPort {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return err
	}
	defer listener.Close()
	url := fmt.Sprint("http://localhost:", listener.Addr().(*net.TCPAddr).Port)
	dir, err := os.MkdirTemp("", "signsafe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Fprintln(out, "Building wallet-server, and starting a local chain…")
	chain, err := guardtest.Start(ctx, guardtest.WithBlockTime(guardtest.BlockTime))
	if err != nil {
		return err
	}
	defer chain.Close()
	o, err := newOffice(ctx, chain, dir, url)
	if err != nil {
		return err
	}
	endpoint, stopServer, err := startServer(ctx, o.Ground)
	if err != nil {
		return err
	}
	defer stopServer()
	store, err := ledger.Open(ctx, configsafe.NewSecret(o.Settings["SIGNGUARD_LEDGER"]))
	if err != nil {
		return err
	}
	defer store.Close()
	o.admin = signguard.NewAdmin(store)
	c, err := console.New(trial.With(ctx, o.addKey), console.Config{
		Ledger: store, Policy: o.inForce, IdentitiesFile: o.Settings["SIGNGUARD_IDENTITIES_FILE"],
	})
	if err != nil {
		return err
	}
	defer c.Close()
	handler, err := c.Handler(console.Listen{URL: url})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, welcome, url, filepath.Join(dir, "server.env"))
	return o.work(ctx, endpoint, listener, handler)
}

// work runs the console and all that is simulated, until ctx ends.
func (o *office) work(ctx context.Context, endpoint string, listener net.Listener, handler http.Handler) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	every := func(pause time.Duration, do func()) {
		workers.Go(func() {
			for range (retry.Schedule{Pause: pause}).Each(ctx) {
				do()
			}
		})
	}
	every(30*time.Second, o.setPrices)
	every(2*time.Second, func() { o.approveAsColleague(ctx) })
	for _, e := range o.errands() {
		workers.Go(func() { e.run(ctx, endpoint, o.credentials[e.identity]) })
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	err := server.Serve(listener)
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func (o *office) setPrices() {
	for asset, dollars := range map[solana.PublicKey]uint64{signguard.SOL: 150e8, usdc: 1e8} {
		o.Chain.SetPrice(guardtest.Price{Asset: asset, Dollars: dollars})
	}
}

// startServer runs the real wallet-server over HTTP, and returns its endpoint once it serves.
func startServer(ctx context.Context, g *playground.Ground) (endpoint string, stop func(), err error) {
	path, err := playground.Build(ctx, g.Dir, "examples/wallet-server")
	if err != nil {
		return "", nil, err
	}
	cmd := exec.Command(path, "-http", "127.0.0.1:0")
	cmd.Env, err = g.Environ()
	if err != nil {
		return "", nil, err
	}
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = cmd.Process.Kill() // nothing of a trial needs to be kept
		_ = cmd.Wait()
	}
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, endpoint, serves := strings.Cut(lines.Text(), `"serving MCP" url=`); serves {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return endpoint, stop, nil
		}
		said = append(said, lines.Text())
	}
	stop()
	return "", nil, fmt.Errorf("wallet-server did not start:\n%s", strings.Join(said, "\n"))
}
