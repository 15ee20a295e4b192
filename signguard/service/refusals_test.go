package service

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestAMalformedBodyIsRefusedWithItsCause(t *testing.T) {
	s := newSite(t)
	tx := s.transfer(guardtest.NewAddress(), 1e7)
	whole, _ := tx.MarshalBinary()
	good := `"transaction":"` + tx.MustToBase64() + `"`
	const secret = "4wBqpZM9xaSheZzJSMawUKKwhdpChKbZ5eu5ky4Vigw"
	for body, cause := range map[string]string{
		``:                 "not one JSON object",
		`null`:             "not one JSON object",
		`{` + good + `} x`: "not one JSON object",
		`{}`:               "transaction: it is missing",
		`{` + good + `,"spend":{"SOL":"0"},"spend":null}`:          "twice",
		`{` + good + `,"spend":{"SOL":"0","SOL":"1"}}`:             "twice",
		`{` + good + `,"` + secret + `":1}`:                        "unknown member",
		`{` + good + `,"Spend":{}}`:                                "unknown member",
		`{` + good + `,"identity":""}`:                             "unknown member",
		`{` + good + `,"spend":{"SOL":0.5}}`:                       "decimal strings",
		`{` + good + `,"spend":{"SOL":"1e3"}}`:                     "spend: ",
		`{` + good + `,"to":["` + secret + `0"]}`:                  "Solana addresses",
		`{` + good + `,"transactions":["AA=="]}`:                   "not both",
		`{"transaction":"` + secret + `!"}`:                        "not base64",
		`{"transaction":"` + inBase64(append(whole, 0)) + `"}`:     "not one whole transaction",
		`{"transaction":"` + inBase64(whole[:len(whole)-1]) + `"}`: "not one whole transaction",
		strings.Repeat("[", 10_000):                                "nested",
	} {
		r := s.expect(s.post("/v1/sign", body), 400, "invalid_arguments")
		if !strings.Contains(r.Message, cause) || strings.Contains(r.Message, secret) {
			t.Errorf("%.60s: %s", body, r.Message)
		}
	}
	s.expect(s.post("/v1/sign", `{`+good+strings.Repeat(" ", maxBody)+`}`), 413, "invalid_arguments")
	s.expect(s.post("/v1/sign", `{`+good+`}`), 200, "signed")
}

func TestASlowBodyIsRefused(t *testing.T) {
	s := newSite(t)
	for credential, want := range map[string]int{s.credentials["trader"]: 408, "wrong": 401} {
		connection, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		must(t, err)
		fmt.Fprintf(connection, "POST /v1/sign HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"+
			"Content-Length: 100\r\n\r\n{", credential)
		response, err := http.ReadResponse(bufio.NewReader(connection), nil)
		must(t, err)
		if response.StatusCode != want {
			t.Errorf("got %d, and not %d", response.StatusCode, want)
		}
		_ = response.Body.Close()
		_ = connection.Close()
	}
}

func TestEveryRouteIsBehindTheScreenAndOnRecord(t *testing.T) {
	s := newSite(t)
	for _, route := range routes {
		path := strings.Replace(route.path, "{id}", "0123abcd", 1)
		s.expect(s.do(s.newRequest("nobody", route.method, path, nil)), 401, "identity_not_allowed")
		fromPage := s.newRequest("trader", route.method, path, nil)
		fromPage.Header.Set("Origin", "https://page.example")
		s.expect(s.do(fromPage), 403, "identity_not_allowed")
	}
	s.expect(s.get("/v1/sign"), 405, "refused")
	s.expect(s.get("/v1/transit/keys/other"), 404, "no such route")
	two := s.newRequest("trader", http.MethodGet, "/v1/transit/keys/wallet", nil)
	two.Header.Set("Authorization", "Bearer "+s.credentials["sender"])
	s.expect(s.do(two), 401, "credential")

	records, err := s.admin.Records(t.Context(), 1, 100)
	must(t, err)
	refused := 0
	for _, r := range records {
		if r.Status == signguard.StatusRefused {
			refused++
		}
	}
	if want := 2*len(routes) + 3; refused != want {
		t.Errorf("%d refusals are on record, and not %d", refused, want)
	}
}
