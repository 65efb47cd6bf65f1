package transport

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

// ErrUnsafe marks a listener that would let anyone on the network in.
var ErrUnsafe = errors.New("would be open to the network without credentials")

// Loopback reports whether a host is reachable from this machine only.
func Loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// checkExposure refuses any listener that takes messages from other machines
// without asking for a secret. The rules in this file follow the server's auth.go.
func checkExposure(o *server.Options) error {
	ws, mqtt, leaf, routes, gateways := &o.Websocket, &o.MQTT, &o.LeafNode, &o.Cluster, &o.Gateway
	for _, l := range []struct {
		name, host string
		port       int
		guarded    bool
		remedy     string
	}{
		{
			"NATS", o.Host, o.Port, guardsClients(o, o.TLSMap) || !o.AllowNonTLS && verifiesClients(o.TLSConfig, o.TLSPinnedCerts),
			"give --token, or give --nats-config a file with a token, with users who each have a password and no no_auth_user, or with tls verify, a ca_file and no allow_non_tls",
		},
		{
			"NATS websockets", ws.Host, ws.Port, guardsWebsockets(o) || !ws.NoTLS && verifiesClients(ws.TLSConfig, ws.TLSPinnedCerts),
			"ask for a token or a user and password, also of the leaf nodes and MQTT clients that can come by websocket, or use tls verify with a ca_file and without no_tls",
		},
		{
			"MQTT", mqtt.Host, mqtt.Port, guardsMQTT(o) || !o.AllowNonTLS && verifiesClients(mqtt.TLSConfig, mqtt.TLSPinnedCerts),
			"ask for a token or a user and password, or use tls verify with a ca_file and no allow_non_tls",
		},
		{"NATS leaf nodes", leaf.Host, leaf.Port, guardsLeaves(o) || verifiesClients(leaf.TLSConfig, leaf.TLSPinnedCerts), peerRemedy},
		{"NATS routes", routes.Host, routes.Port, routes.Username != "" && routes.Password != "" || routes.TLSMap || routes.TLSCheckKnownURLs || verifiesClients(routes.TLSConfig, routes.TLSPinnedCerts), peerRemedy},
		{"NATS gateways", gateways.Host, gateways.Port, gateways.Username != "" && gateways.Password != "" || gateways.TLSMap || gateways.TLSCheckKnownURLs || verifiesClients(gateways.TLSConfig, gateways.TLSPinnedCerts), peerRemedy},
	} {
		if l.port != 0 && !l.guarded && !Loopback(l.host) {
			address := net.JoinHostPort(cmp.Or(l.host, "0.0.0.0"), strconv.Itoa(l.port))
			return fmt.Errorf("%s on %s %w; listen on 127.0.0.1, or %s", l.name, address, ErrUnsafe, l.remedy)
		}
	}
	// The monitor and the profiler have no login at all.
	if host := cmp.Or(o.HTTPHost, o.Host); o.HTTPPort|o.HTTPSPort != 0 && !Loopback(host) {
		return fmt.Errorf("the NATS monitor on %s %w; give it an address like http: 127.0.0.1:8222", cmp.Or(host, "0.0.0.0"), ErrUnsafe)
	}
	if o.ProfPort != 0 && !Loopback(o.Host) {
		return fmt.Errorf("the NATS profiler on %s %w; remove prof_port", cmp.Or(o.Host, "0.0.0.0"), ErrUnsafe)
	}
	return nil
}

const peerRemedy = "give that block an authorization with both a user and a password, or tls verify with a ca_file"

// guardsClients reports whether the login at the top of the config takes a secret,
// on a listener that does or does not map certificates to users.
func guardsClients(o *server.Options, maps bool) bool {
	if hasOperator(o) {
		return o.DefaultSentinel == "" // which is the JWT of whoever brings none
	}
	nameSuffices := func(u *server.User) bool {
		// The server takes a user whom its main listener maps by certificate only.
		return u.Password == "" && !maps && (!o.TLSMap || len(u.AllowedConnectionTypes) > 0)
	}
	return asksForLogin(o) && o.NoAuthUser == "" && (o.Username == "" || o.Password != "") && !slices.ContainsFunc(o.Users, nameSuffices)
}

// guardsOwnWay is [guardsClients] for a listener whose own login, if it has one, replaces that at the top.
func guardsOwnWay(o *server.Options, token, user, password, noAuthUser string, maps bool) bool {
	if token+user+noAuthUser == "" {
		return guardsClients(o, maps)
	}
	return noAuthUser == "" && (token != "" || password != "")
}

func guardsMQTT(o *server.Options) bool {
	m := &o.MQTT
	return guardsOwnWay(o, m.Token, m.Username, m.Password, m.NoAuthUser, m.TLSMap)
}

// guardsWebsockets covers leaf nodes and MQTT clients too, which keep their own
// logins when they come by websocket.
func guardsWebsockets(o *server.Options) bool {
	ws := &o.Websocket
	return guardsOwnWay(o, ws.Token, ws.Username, ws.Password, ws.NoAuthUser, ws.TLSMap) &&
		(o.LeafNode.Port == 0 || guardsLeaves(o)) && (o.MQTT.Port == 0 || guardsMQTT(o))
}

func guardsLeaves(o *server.Options) bool {
	switch leaf := &o.LeafNode; {
	case leaf.Username != "":
		return leaf.Password != ""
	case leaf.Nkey != "":
		return true
	case len(leaf.Users) > 0:
		return leaf.TLSMap || !slices.ContainsFunc(leaf.Users, func(u *server.User) bool { return u.Password == "" })
	default:
		return guardsClients(o, leaf.TLSMap)
	}
}

// verifiesClients reports whether TLS takes only certificates that the config vouches for.
// With no authority named, any public one would do.
func verifiesClients(c *tls.Config, pinned server.PinnedCertSet) bool {
	return c != nil && c.ClientAuth == tls.RequireAndVerifyClientCert && (c.ClientCAs != nil || len(pinned) > 0)
}
