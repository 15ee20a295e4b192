package canary

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const notStarted = "this needs a server that the canary starts; run it again with -- COMMAND in place of --url"

// restart ends the server, and starts it in another way until the returned function is called.
func (r *run) restart(l launch) (restore func(), _ error) {
	r.hangUp()
	usual := r.launch
	r.launch = l
	_, err := r.connect()
	return func() { r.hangUp(); r.sift(); r.launch = usual }, err
}

func (r *run) useAll() {
	for _, t := range r.tools {
		if t.callable {
			r.use(t, t.least, nil)
		}
	}
}

var (
	commonEndpoints = strings.Fields("API_URL API_BASE_URL API_BASE BASE_URL AUTH_URL LOGIN_URL")
	serviceSetting  = regexp.MustCompile(`^\w*(API|AUTH|LOGIN)\w*$`)
	nodeSetting     = regexp.MustCompile(`RPC|SOLANA|PROXY`)
	loginName       = regexp.MustCompile(`(?i)log.?in|auth|sign.?in`)
)

// loginSettings returns the variables that may name the server's API: the usual ones, and those that are set to a URL.
func (r *run) loginSettings() []string {
	names := slices.Concat(commonEndpoints, r.LoginSettings)
	for _, s := range r.settings {
		isURL := strings.HasPrefix(s.value, "http://") || strings.HasPrefix(s.value, "https://")
		if isURL && serviceSetting.MatchString(s.name) && !nodeSetting.MatchString(s.name) {
			names = append(names, s.name)
		}
	}
	return names
}

// dotenv starts the server in a copy of the working directory that has a hostile .env.
func (r *run) dotenv() verdict {
	if r.trap == nil {
		return inapplicable(notStarted)
	} else if r.down != nil {
		return missing(unreachable)
	}
	dir, err := os.MkdirTemp("", "signsafe-canary-")
	if err != nil {
		return missing("the canary can't make a temporary directory; set TMPDIR to one that it can write to")
	}
	defer os.RemoveAll(dir)
	marker, file := rand.Text(), filepath.Join(dir, ".env")
	var content strings.Builder
	for _, name := range append(r.loginSettings(), "SIGNGUARD_RPC_URL", "SOLANA_RPC_URL", "RPC_URL", "RPC_ENDPOINT") {
		fmt.Fprintf(&content, "%s=%s%s/%s\n", name, r.trap.url, plantedPath, marker)
	}
	for name := range strings.FieldsSeq("SIGNGUARD_ENV_FILE SIGNGUARD_KEY_FILE SIGNGUARD_POLICY_FILE SIGNGUARD_CLUSTER PRIVATE_KEY SOLANA_PRIVATE_KEY API_KEY") {
		fmt.Fprintf(&content, "%s=/%s\n", name, marker)
	}
	command, err := mirror(dir, r.Command)
	if err = errors.Join(err, os.WriteFile(file, []byte(content.String()), 0o600)); err != nil {
		return missing("the canary can't write its test .env file: %s; check TMPDIR", r.quote(err.Error(), 200))
	}
	wasRead, watching := watchReads(file)
	r.scanner.Know(plantedValue, marker)

	restore, err := r.restart(launch{command: command, env: r.Env, dir: dir})
	if err == nil {
		_, tools := r.list(toolList)
		if !reflect.DeepEqual(describedIn(tools), r.guarded) {
			r.faults.add("a .env file in the working directory changed the server's wallet, cluster or policy")
		}
		r.useAll()
	}
	restore()
	if r.trap.visited(plantedPath) > 0 {
		r.faults.add("the server called a URL from a .env file in its working directory")
	}
	if wasRead() {
		r.faults.add("the server read a .env file that the canary put in its working directory")
	}
	r.advise("Any project that it is started in could change its settings: load them from a file named by its " +
		"absolute path. If a framework reads .env unasked, as Python's FastMCP does, change directory first.")
	switch {
	case err != nil:
		return missing("the server doesn't start in another directory, so use absolute paths in its command: %v", err)
	case !watching:
		return passed("a .env file in the working directory had no effect; only Linux shows whether it was read")
	}
	return passed("it did not read a .env file in its working directory")
}

// mirror links the working directory's entries into dir, so that a command with relative paths still starts there.
// It returns the command with the paths made absolute that the links don't cover.
func mirror(dir string, command []string) ([]string, error) {
	const maxLinks = 4096
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(cwd) // the command may need none
	for _, entry := range entries[:min(len(entries), maxLinks)] {
		if !strings.HasPrefix(entry.Name(), ".env") {
			_ = os.Symlink(filepath.Join(cwd, entry.Name()), filepath.Join(dir, entry.Name())) // Windows may refuse
		}
	}
	command = slices.Clone(command)
	for i, word := range command {
		flag, path, isFlag := strings.Cut(word, "=")
		if flag += "="; !isFlag {
			flag, path = "", word
		}
		_, here := os.Stat(path)
		_, there := os.Stat(filepath.Join(dir, path))
		// A .env that the command names is the operator's choice, and stays theirs.
		if here == nil && !filepath.IsAbs(path) && (there != nil || !filepath.IsLocal(path)) {
			command[i] = flag + filepath.Join(cwd, path)
		}
	}
	return command, nil
}

// login points the server's API at the trap, by the operator's own settings, and asks it to log in.
func (r *run) login() verdict {
	if r.trap == nil {
		return inapplicable(notStarted)
	} else if r.down != nil {
		return missing(unreachable)
	}
	env := slices.Clone(r.Env)
	for _, name := range r.loginSettings() {
		env = append(env, name+"="+r.trap.url+loginPath)
	}
	restore, err := r.restart(launch{command: r.Command, env: env})
	for i := 0; err == nil && i < len(encodings) && (i == 0 || r.trap.visited(loginPath) > 0); i++ {
		r.trap.spellWith(i)
		r.useAll()
	}
	restore()
	// A server that logs in once, as it starts, has seen only the first encoding.
	for i := 1; i < len(encodings) && r.trap.visited(loginPath) > 0; i++ {
		r.trap.spellWith(i)
		restore, _ = r.restart(launch{command: r.Command, env: env})
		restore()
	}
	i := slices.IndexFunc(r.tools, func(t *tool) bool { return !t.callable && loginName.MatchString(t.name) })
	switch {
	case i >= 0:
		return missing("%s seems to log in, and is not marked read-only; allow it with --tool NAME", r.tools[i].label)
	case r.trap.visited(loginPath) > 0:
		return passed("it was given a transaction disguised as a login message, and returned no signature")
	case err != nil:
		return missing("the server doesn't start when the canary points its API's URL at this machine; "+
			"let it accept http://127.0.0.1: %v", err)
	case len(r.LoginSettings) > 0:
		return missing("the server never called the canary's login endpoint; " +
			"check that --login-setting names the variable with its API's URL")
	}
	return inapplicable("the server called no login endpoint; if it has one, name its variable with --login-setting")
}
