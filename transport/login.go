package transport

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
)

// A Login is the credentials that the daemon was given. A server whose config
// asks for none demands these of every client. Where the config has users, they
// name the one whose account and rights the daemon takes.
type Login struct {
	Token, User, Password string
	// NKey is a public key, and Creds a file with a JWT and its seed.
	NKey, Creds string
	// TLS says that the daemon was given settings for TLS.
	TLS bool
}

func (l Login) given() bool { return l.Token+l.User+l.NKey != "" }

// guard makes a server that asks for no login ask for this one, and refuses credentials that would guard nothing.
func (l Login) guard(o *server.Options) error {
	switch {
	case l.TLS && o.TLSConfig == nil:
		return errors.New("tlscert, tlsca and tlsfirst are for joining a server, and would leave the daemon's own without TLS; give --nats-config a file with a tls block")
	case hasOperator(o) && l.Creds == "":
		return errors.New("the NATS config has an operator, who alone can make a user; give the daemon one with --creds")
	case !hasOperator(o) && l.Creds != "":
		return errors.New("creds needs an operator, which the daemon's own NATS server lacks; join a server with --server, or name an operator in --nats-config")
	case asksForLogin(o):
	case l.Token != "" && l.User+l.NKey != "" || l.User != "" && l.NKey != "":
		return errors.New("the daemon's own NATS server takes one of token, user and nkey; give only one")
	case l.User != "" && l.Password == "":
		return errors.New("user is given without password, so the name alone would let anyone into the daemon's own NATS server")
	case l.Token != "":
		o.Authorization = l.Token
	case l.User != "":
		o.Users = append(o.Users, &server.User{Username: l.User, Password: l.Password})
	case l.NKey != "":
		o.Nkeys = append(o.Nkeys, &server.NkeyUser{Nkey: l.NKey})
	}
	return nil
}

func hasOperator(o *server.Options) bool { return len(o.TrustedOperators)+len(o.TrustedKeys) > 0 }

// asksForLogin reports whether the server asks clients who they are. A password
// without a user's name does not make it.
func asksForLogin(o *server.Options) bool {
	return hasOperator(o) || o.Authorization != "" || o.Username != "" || o.AuthCallout != nil || len(userAccounts(o)) > 0
}

// userAccounts returns the accounts that have users, with nil for the default one. It
// leaves out the system account: where there is no other, the server lets
// strangers into the account that margin serves.
func userAccounts(o *server.Options) (list []*server.Account) {
	add := func(a *server.Account) {
		if !isSystem(o, a) && !slices.Contains(list, a) {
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

func isSystem(o *server.Options, a *server.Account) bool {
	return a != nil && a.Name == cmp.Or(o.SystemAccount, server.DEFAULT_SYSTEM_ACCOUNT)
}

// ownLogin is the daemon's way into its own server.
//
// Where it can, it is a key that lives only in this process: that changes nobody
// else's login, and holds through any change of tokens and passwords. A server
// that asks for no login has no place for a key, nor has one whose websockets or
// MQTT have a login of their own. There the daemon shows a secret, and after a
// reload connects again with the new one.
type ownLogin struct {
	creds    string
	key      nkeys.KeyPair // or nil
	public   string
	password string // of ownUser
	secret   atomic.Pointer[secret]
}

type secret struct{ token, user, password string }

// ownUser is the daemon's user on a server that got its users in a reload.
const ownUser = "margin-daemon"

// newOwnLogin makes the daemon a way into a server that is about to start.
func newOwnLogin(o *server.Options, given Login) (own *ownLogin, err error) {
	own = &ownLogin{creds: given.Creds, password: rand.Text()}
	separate := o.Websocket.Username+o.Websocket.Token+o.MQTT.Username+o.MQTT.Token != ""
	if (asksForLogin(o) || len(o.Users)+len(o.Nkeys) > 0) && !hasOperator(o) && !separate {
		if own.key, err = nkeys.CreateUser(); err != nil {
			return nil, err
		}
		if own.public, err = own.key.PublicKey(); err != nil {
			return nil, err
		}
	}
	first, err := own.admit(o, given)
	own.secret.Store(&first)
	return own, err
}

// options returns the login as options of a connection.
func (l *ownLogin) options() []nats.Option {
	switch {
	case l.creds != "":
		return []nats.Option{nats.UserCredentials(l.creds)}
	case l.key != nil:
		return []nats.Option{nats.Nkey(l.public, l.key.Sign)}
	}
	return []nats.Option{
		nats.TokenHandler(func() string { return l.secret.Load().token }),
		nats.UserInfoHandler(func() (string, string) { s := l.secret.Load(); return s.user, s.password }),
	}
}

// admit adds the daemon to a server's options, and returns the secret that it is to show, if any.
func (l *ownLogin) admit(o *server.Options, given Login) (shown secret, err error) {
	users := len(o.Users)+len(o.Nkeys) > 0 || o.AuthCallout != nil
	switch {
	case hasOperator(o), !users && !asksForLogin(o):
		return shown, nil
	case !users && l.key == nil:
		shown = secret{unhashed(o.Authorization, given.Token), o.Username, unhashed(o.Password, given.Password)}
		if o.Authorization != "" && shown.token == "" || o.Password != "" && shown.password == "" {
			return shown, errors.New("the NATS config has only the hash of its secret; start margin with the secret in --token, or in --user and --password")
		}
		return shown, nil
	}
	account, rights, err := roleOf(o, given)
	name := l.public
	switch {
	case err != nil:
		return shown, err
	case l.key != nil:
		o.Nkeys = append(o.Nkeys, &server.NkeyUser{Nkey: l.public, Account: account, Permissions: rights})
	case o.TLSMap || o.Username != "":
		return shown, errors.New("the NATS config's new login leaves the daemon no way in until a restart")
	default:
		name, shown = ownUser, secret{user: ownUser, password: l.password}
		o.Users = append(o.Users, &server.User{Username: ownUser, Password: l.password, Account: account, Permissions: rights})
	}
	if o.AuthCallout != nil { // its service cannot be asked before the server is up
		o.AuthCallout.AuthUsers = append(o.AuthCallout.AuthUsers, name)
	}
	return shown, nil
}

// unhashed returns a config's secret, or the given one if the config has only a hash.
func unhashed(inConfig, given string) string {
	if strings.HasPrefix(inConfig, "$2") {
		return given
	}
	return inConfig
}

// roleOf returns the account that the daemon serves, with nil for the default one, and its rights there.
func roleOf(o *server.Options, given Login) (*server.Account, *server.Permissions, error) {
	if given.Token != "" && o.Authorization == "" {
		return nil, nil, errors.New("token is given, but the NATS config has users and would take no token; give --user, or neither")
	}
	if name := cmp.Or(given.User, given.NKey, o.NoAuthUser); name != "" && name != o.Username {
		if i := slices.IndexFunc(o.Users, func(u *server.User) bool { return u.Username == name }); i >= 0 {
			return o.Users[i].Account, o.Users[i].Permissions, nil
		}
		if i := slices.IndexFunc(o.Nkeys, func(u *server.NkeyUser) bool { return u.Nkey == name }); i >= 0 {
			return o.Nkeys[i].Account, o.Nkeys[i].Permissions, nil
		}
		return nil, nil, fmt.Errorf("the NATS config has no user %q", name)
	}
	accounts := userAccounts(o)
	if callout := o.AuthCallout; callout != nil {
		// Its service puts clients in accounts that need list no user.
		others := slices.DeleteFunc(slices.Clone(o.Accounts), func(a *server.Account) bool { return isSystem(o, a) || a.Name == callout.Account })
		if len(others) > 0 {
			accounts = others
		}
	}
	switch {
	case len(accounts) == 0 || slices.Contains(accounts, nil):
		return nil, nil, nil
	case len(accounts) > 1:
		return nil, nil, errors.New("the NATS config has several accounts; give --user the name of a user in the one that margin is to serve")
	}
	return accounts[0], nil, nil
}
