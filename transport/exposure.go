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
	clients := operator || o.Authorization != "" || o.Username != "" || o.AuthCallout != nil || hasUsers(o) && o.NoAuthUser == ""
	ws, mqtt, leaf := &o.Websocket, &o.MQTT, &o.LeafNode
	for _, l := range []struct {
		name, host string
		port       int
		guarded    bool
	}{
		{"NATS", o.Host, o.Port, clients || verifies(o.TLSConfig)},
		{"NATS websockets", ws.Host, ws.Port, ws.NoAuthUser == "" && (clients || ws.Token != "" || ws.Username != "") || verifies(ws.TLSConfig)},
		{"MQTT", mqtt.Host, mqtt.Port, mqtt.NoAuthUser == "" && (clients || mqtt.Token != "" || mqtt.Username != "") || verifies(mqtt.TLSConfig)},
		{"NATS leaf nodes", leaf.Host, leaf.Port, clients || leaf.Username != "" || leaf.Nkey != "" || len(leaf.Users) > 0 || verifies(leaf.TLSConfig)},
		{"NATS routes", o.Cluster.Host, o.Cluster.Port, o.Cluster.Username != "" || verifies(o.Cluster.TLSConfig)},
		{"NATS gateways", o.Gateway.Host, o.Gateway.Port, o.Gateway.Username != "" || verifies(o.Gateway.TLSConfig)},
	} {
		if l.port != 0 && !l.guarded && !Loopback(l.host) {
			address := net.JoinHostPort(cmp.Or(l.host, "0.0.0.0"), strconv.Itoa(l.port))
			return fmt.Errorf("%s on %s %w; listen on 127.0.0.1, or give --nats-config a nats-server config file with an authorization block", l.name, address, ErrUnsafe)
		}
	}
	return nil
}

// hasUsers leaves out the users of the system account: where there are no
// others, the server lets strangers into the account that margin serves.
func hasUsers(o *server.Options) bool {
	ordinary := func(a *server.Account) bool {
		return a == nil || a.Name != cmp.Or(o.SystemAccount, server.DEFAULT_SYSTEM_ACCOUNT)
	}
	return slices.ContainsFunc(o.Users, func(u *server.User) bool { return ordinary(u.Account) }) ||
		slices.ContainsFunc(o.Nkeys, func(u *server.NkeyUser) bool { return ordinary(u.Account) })
}

func verifies(c *tls.Config) bool { return c != nil && c.ClientAuth == tls.RequireAndVerifyClientCert }
