// Package browsertest drives a real Chromium, with a virtual authenticator, as a person would.
package browsertest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"
)

// patience is for a slow machine. No test waits it out unless it fails.
const patience = 90 * time.Second

// A Browser is one person's, with a profile and an authenticator of its own.
type Browser struct {
	t   *testing.T
	ctx context.Context
}

// noteFaults keeps, across pages, what the content security policy stopped and what a script threw.
const noteFaults = `for (const kind of ["securitypolicyviolation", "error", "unhandledrejection"]) {
	addEventListener(kind, (e) => {
		sessionStorage.faults = (sessionStorage.faults ?? "") + (e.violatedDirective ?? e.message ?? e.reason) + "\n";
	});
}`

// New starts the browser that SIGNSAFE_CHROMIUM names, or else the one on PATH. With neither it skips the test.
// It can reach localhost alone.
func New(t *testing.T) *Browser {
	onPath, _ := exec.LookPath("chromium")
	program := cmp.Or(os.Getenv("SIGNSAFE_CHROMIUM"), onPath)
	if program == "" {
		t.Skip("there is no browser: install chromium, or name one in SIGNSAFE_CHROMIUM")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopProcess)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	b := &Browser{t, ctx}
	b.must(chromedp.Do(ctx))
	_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument,
		page.AddScriptToEvaluateOnNewDocumentParams{Source: noteFaults})
	b.must(err)
	_, err = chromedp.Call(ctx, webauthn.Enable, webauthn.EnableParams{})
	b.must(err)
	_, err = chromedp.Call(ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{
		Options: &webauthn.VirtualAuthenticatorOptions{
			Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportInternal,
			HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
		},
	})
	b.must(err)
	t.Cleanup(func() {
		if faults, _ := b.try(`sessionStorage.faults ?? ""`); faults != "" {
			t.Errorf("the pages had faults:\n%s", faults)
		}
	})
	return b
}

func (b *Browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *Browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	b.must(chromedp.Do(ctx, steps...))
}

func (b *Browser) try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
}

// Eval returns what a script gives, which must be a string.
func (b *Browser) Eval(script string) string {
	b.t.Helper()
	result, err := b.try(script)
	b.must(err)
	return result
}

// until returns the first string but the empty one that a script gives. It goes on while a page loads.
func (b *Browser) until(what, script string) string {
	b.t.Helper()
	for end := time.Now().Add(patience); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		if result, _ := b.try(`document.readyState != "complete" ? "" : ` + script); result != "" {
			return result
		}
	}
	shown, _ := b.try("document.body.innerText")
	b.t.Fatalf("gave up waiting for %s; the page says:\n%s", what, shown)
	return ""
}

// Open goes to a page.
func (b *Browser) Open(url string) { b.t.Helper(); b.do(chromedp.Navigate(url)) }

// visibleWith is a script that finds the first element of a selector which shows a text.
func visibleWith(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find((e) => e.checkVisibility() && e.innerText.includes(%q))`,
		selector, text)
}

// Await waits until an element shows a text, and returns all that it shows.
func (b *Browser) Await(selector, text string) string {
	b.t.Helper()
	return b.until(fmt.Sprintf("%q in %s", text, selector), visibleWith(selector, text)+`?.innerText ?? ""`)
}

// Click clicks, with the mouse, the button or link that has a text, within the elements of a selector.
func (b *Browser) Click(within, text string) {
	b.t.Helper()
	place := b.until(fmt.Sprintf("a button %q in %s", text, within), `((e) => {
		if (!e) return "";
		e.scrollIntoView({ block: "center" });
		const box = e.getBoundingClientRect();
		return JSON.stringify([box.x + box.width / 2, box.y + box.height / 2]);
	})(`+visibleWith(within+" :is(a, button:enabled)", text)+`)`)
	var at [2]float64
	b.must(json.Unmarshal([]byte(place), &at))
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// Type puts the focus on an element, and presses keys. "\r" is Enter, and "\t" is Tab.
func (b *Browser) Type(selector, keys string) {
	b.t.Helper()
	b.until(selector, fmt.Sprintf(`((e) => (e?.focus(), e && e == document.activeElement ? "yes" : ""))(%s)`,
		visibleWith(selector, "")))
	b.do(chromedp.KeyEvent(keys))
}

// Resize sets the window's size and the colour scheme.
func (b *Browser) Resize(width, height int64, scheme string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	b.must(err)
}

// findFlaws lists what a narrow screen, a screen reader or weak eyes would trip on.
const findFlaws = `(() => {
	const flaws = [];
	const all = (selector) => [...document.querySelectorAll(selector)];
	if (document.documentElement.scrollWidth > innerWidth) flaws.push("it scrolls sideways");
	if (all("h1").length != 1) flaws.push("it has not one h1");
	if (new Set(all("[id]").map((e) => e.id)).size != all("[id]").length) flaws.push("an id is used twice");
	for (const e of all("a, button, input, select, textarea, meter, progress, svg")) {
		if (!(e.ariaLabel || e.labels?.length || e.matches("a, button") && e.textContent.trim())) {
			flaws.push("no name: " + e.outerHTML);
		}
	}
	const brightness = (colour) => colour.match(/[\d.]+/g).slice(0, 3)
		.map((n) => (n <= 10 ? n / 3294 : (n / 269 + 0.0521) ** 2.4))
		.reduce((sum, n, i) => sum + n * [0.2126, 0.7152, 0.0722][i], 0.05);
	const behind = (e) => {
		const colour = getComputedStyle(e).backgroundColor;
		return colour == "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : colour;
	};
	for (const e of all("body *").filter((e) => [...e.childNodes].some((n) => n.data?.trim()) && e.checkVisibility())) {
		const ratio = brightness(getComputedStyle(e).color) / brightness(behind(e));
		if (Math.max(ratio, 1 / ratio) < 4.5) flaws.push("low contrast: " + e.textContent);
	}
	return flaws.join("\n");
})()`

// Look checks the page on a phone and a desktop, light and dark. If SIGNSAFE_SCREENSHOTS names a directory, it keeps
// a picture of each there.
func (b *Browser) Look(name string) {
	b.t.Helper()
	for _, width := range []int64{360, 1200} {
		for _, scheme := range []string{"dark", "light"} {
			b.Resize(width, 780, scheme)
			if flaws := b.Eval(findFlaws); flaws != "" {
				b.t.Errorf("%s, %d wide and %s:\n%s", name, width, scheme, flaws)
			}
			dir := os.Getenv("SIGNSAFE_SCREENSHOTS")
			if dir == "" {
				continue
			}
			b.Eval(`scrollTo(0, 0), ""`)
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			b.must(err)
			b.must(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o600))
		}
	}
}

// Decide clicks a card's button once the page has been still for longer than the console demands.
func (b *Browser) Decide(card, text string) {
	b.t.Helper()
	b.until("the page to settle", `import(document.body.dataset.base + "/assets/live.js")
		.then(async (live) => (await live.poll(), live.isSettling() ? "" : "yes"))`)
	b.Click(card, text)
}
