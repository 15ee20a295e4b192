//go:build unix

package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/signsafe/signsafe/internal/pgtest"
)

func TestDoctorFailsWhereWalletServerDoes(t *testing.T) {
	h := newHome(t, t.TempDir())
	listsAnn := "SIGNGUARD_POLICY_FILE=" + write(t, "[identities.ann]\n[identities.payroll]")
	file := func(content string) string { return "SIGNGUARD_IDENTITIES_FILE=" + write(t, content) }
	noError(t, os.Symlink(h.path("nowhere/ledger.db"), h.path("link.db")))
	for want, settings := range map[string]shell{
		"not an identities file":       {listsAnn, file("ann: secret")},
		"issue a credential":           {listsAnn, "SIGNGUARD_IDENTITIES_FILE=" + h.path("none.json")},
		"the policy has none":          {file(`{"credentials":[]}`)},
		"name of an identity would be": {listsAnn, "SIGNGUARD_RPC_URL=" + chain.URL() + "?api-key=payroll"},
		`shown as "[redacted]"`:        {"SIGNGUARD_RPC_URL=" + chain.URL() + "?api-key=transfer"},
		"name of a tool":               {"SIGNGUARD_RPC_URL=" + chain.URL() + "?api-key=cancel_proposal"},
		"link.db":                      {"SIGNGUARD_LEDGER=" + h.path("link.db")},
	} {
		env := slices.Concat(h.env(), settings)
		env.paste(t, "", "wallet-server -http 127.0.0.1:0").want(t, 2, want)
		env.run("", "doctor").want(t, 1, want).without(t, "SOUND")
	}
}

func TestDoctorFindsALedgerThatCanOnlyBeRead(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can write any file")
	}
	sh, path, _ := frozenLedger(t)
	noError(t, os.Chmod(path, 0o400))
	sh.run("", "doctor").want(t, 1, filepath.Base(path)).without(t, "SOUND")
}

func TestDoctorWarnsOfASecretThatIsAWord(t *testing.T) {
	c := newClinic(t)
	c.env[1] = "SIGNGUARD_RPC_URL=" + chain.URL() + "?api-key=signguard"
	c.under("").want(t, 0, "SIGNGUARD_RPC_URL looks like an ordinary word")
}

func TestDoctorFindsADatabaseThatAServerCannotWrite(t *testing.T) {
	owner := pgtest.Start(t).NewDatabase()
	conn, err := pgx.Connect(t.Context(), owner)
	noError(t, err)
	defer conn.Close(t.Context())
	execute := func(statement string) {
		_, err := conn.Exec(t.Context(), statement)
		noError(t, err)
	}
	execute(fmt.Sprintf("CREATE ROLE visitor LOGIN PASSWORD '%s'", planted))
	execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
	visitor, err := url.Parse(owner)
	noError(t, err)
	visitor.User = url.UserPassword("visitor", planted)
	sh := append(newClinic(t).env, "SIGNGUARD_LEDGER="+visitor.String())
	sh.run("", "doctor").want(t, 1, "may not create tables")

	createLedger(t, owner)
	shell{"SIGNGUARD_LEDGER=" + owner}.run("", "freeze").want(t, 0)
	execute("GRANT SELECT ON ALL TABLES IN SCHEMA public TO visitor")
	sh.run("", "doctor").want(t, 1, "may not write")
	execute("GRANT ALL ON ALL TABLES IN SCHEMA public TO visitor")
	lift := sh.run("", "doctor").want(t, 0, "SOUND").without(t, planted).printed(t, "freeze")
	shell{}.paste(t, "", lift).without(t, "Not frozen")
	sh.paste(t, "", lift).want(t, 0, "Not frozen")
	execute("ALTER ROLE visitor SET default_transaction_read_only = on")
	sh.run("", "doctor").want(t, 1, "read-only")
}
