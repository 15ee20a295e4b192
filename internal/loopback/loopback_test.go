package loopback

import "testing"

func TestIsHost(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "LocalHost": true, "127.0.0.1": true, "127.8.9.1": true, "::1": true, "::ffff:127.0.0.1": true,
		"": false, "0.0.0.0": false, "::": false, "127.1": false, "0177.0.0.1": false, "localhost.": false,
		"localhost.example.com": false, "127.0.0.1.example.com": false, "localho\u017ft": false, "localhost:80": false,
	} {
		if IsHost(host) != want {
			t.Errorf("IsHost(%q) is not %v", host, want)
		}
	}
}
