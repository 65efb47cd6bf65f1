package transport

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strconv"

	"github.com/nats-io/nats-server/v2/server"
)

// checkExposure refuses any listener that takes messages from other machines
// without asking who sends them.
func checkExposure(o *server.Options) error {
	operator := len(o.TrustedOperators)+len(o.TrustedKeys) > 0
	clientsLogIn := operator || o.Authorization != "" || o.Password != "" || o.AuthCallout != nil || len(userAccounts(o)) > 0 && o.NoAuthUser == "" && !hasOpenUser(o)
	ws, mqtt, leaf := &o.Websocket, &o.MQTT, &o.LeafNode
	for _, l := range []struct {
		name, host string
		port       int
		needsLogin bool
	}{
		{"NATS", o.Host, o.Port, clientsLogIn || requiresClientCert(o.TLSConfig)},
		{"NATS websockets", ws.Host, ws.Port, ws.NoAuthUser == "" && (clientsLogIn || ws.Token != "" || ws.Password != "") || requiresClientCert(ws.TLSConfig)},
		{"MQTT", mqtt.Host, mqtt.Port, mqtt.NoAuthUser == "" && (clientsLogIn || mqtt.Token != "" || mqtt.Password != "") || requiresClientCert(mqtt.TLSConfig)},
		{"NATS leaf nodes", leaf.Host, leaf.Port, clientsLogIn || leaf.Password != "" || leaf.Nkey != "" || len(leaf.Users) > 0 || requiresClientCert(leaf.TLSConfig)},
		{"NATS routes", o.Cluster.Host, o.Cluster.Port, o.Cluster.Password != "" || requiresClientCert(o.Cluster.TLSConfig)},
		{"NATS gateways", o.Gateway.Host, o.Gateway.Port, o.Gateway.Password != "" || requiresClientCert(o.Gateway.TLSConfig)},
	} {
		if l.port != 0 && !l.needsLogin && !Loopback(l.host) {
			address := net.JoinHostPort(cmp.Or(l.host, "0.0.0.0"), strconv.Itoa(l.port))
			return fmt.Errorf("%s on %s %w; listen on 127.0.0.1, or give --nats-config a nats-server config file with an authorization block", l.name, address, ErrUnsafe)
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

// userAccounts returns the accounts that have users, with nil for the default one. It
// leaves out the system account: where there is no other, the server lets
// strangers into the account that margin serves.
func userAccounts(o *server.Options) (list []*server.Account) {
	add := func(a *server.Account) {
		if (a == nil || a.Name != cmp.Or(o.SystemAccount, server.DEFAULT_SYSTEM_ACCOUNT)) && !slices.Contains(list, a) {
			list = append(list, a)
		}
	}
	for _, u := range o.Users {
		add(u.Account)
	}
	for _, u := range o.Nkeys {
		add(u.Account)
	}
	return list
}

// hasOpenUser reports whether a name alone gets anyone in.
func hasOpenUser(o *server.Options) bool {
	return !o.TLSMap && slices.ContainsFunc(o.Users, func(u *server.User) bool { return u.Password == "" })
}

func requiresClientCert(c *tls.Config) bool {
	return c != nil && c.ClientAuth == tls.RequireAndVerifyClientCert
}
