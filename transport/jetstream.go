package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// errSeveralDomains marks a choice that only the user can make.
var errSeveralDomains = errors.New("JetStream is in several domains")

// domainWait is how long servers have to say which domain they are in.
const domainWait = 300 * time.Millisecond

// openJetStream returns the JetStream of a domain. With none named, that is the
// server's own, or else the only one in reach, as for a leaf node its hub's.
func openJetStream(ctx context.Context, conn *nats.Conn, domain string) (jetstream.JetStream, error) {
	if domain != "" {
		return jetstream.NewWithDomain(conn, domain)
	}
	js, err := jetstream.New(conn)
	if own, _ := conn.ConnectedServerJetStream(); own || err != nil {
		return js, err
	}
	if _, err := js.AccountInfo(ctx); !errors.Is(err, jetstream.ErrJetStreamNotEnabled) && !errors.Is(err, nats.ErrNoResponders) {
		return js, nil
	}
	switch domains := domainsInReach(ctx, conn); {
	case len(domains) > 1:
		return nil, fmt.Errorf("%w, %q; name one with --js-domain", errSeveralDomains, domains)
	case len(domains) == 1 && domains[0] != "":
		return jetstream.NewWithDomain(conn, domains[0])
	}
	return js, nil
}

// domainsInReach asks every server that the account spans, which any user may do,
// and returns the domains of those that have JetStream.
func domainsInReach(ctx context.Context, conn *nats.Conn) (domains []string) {
	replies, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return nil
	}
	defer replies.Unsubscribe() //nolint:errcheck // it fails only on a closed connection
	ctx, cancel := context.WithTimeout(ctx, domainWait)
	defer cancel()
	for err = conn.PublishRequest("$SYS.REQ.ACCOUNT.PING.CONNZ", replies.Subject, []byte(`{"limit":1}`)); err == nil; {
		var msg *nats.Msg
		var reply struct{ Server server.ServerInfo }
		if msg, err = replies.NextMsgWithContext(ctx); err == nil && json.Unmarshal(msg.Data, &reply) == nil && reply.Server.JetStream {
			domains = append(domains, reply.Server.Domain)
		}
	}
	slices.Sort(domains)
	return slices.Compact(domains)
}

// apiSubject returns the subject of a request to a JetStream.
func apiSubject(js jetstream.JetStream, request string) string {
	if domain := js.Options().Domain; domain != "" {
		return "$JS." + domain + ".API." + request
	}
	return jetstream.DefaultAPIPrefix + request
}

// JetStream's refusals that the library has no name for.
const (
	errNoPeers          jetstream.ErrorCode = 10005
	errNoResources      jetstream.ErrorCode = 10023
	errNoStorage        jetstream.ErrorCode = 10047
	errNotClustered     jetstream.ErrorCode = 10074
	errMaxBytesRequired jetstream.ErrorCode = 10113
)

func refusedAs(err error, codes ...jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}

// The bounds of a stream's size where an account demands one. The server reserves all of it.
const (
	mostReserved  = 4 << 30
	leastReserved = 1 << 20
)

// createSized calls create with no limit of size. Where the account demands one,
// it asks for a third of the account's free room, and then for less until the server has that much.
func createSized(ctx context.Context, js jetstream.JetStream, copies int, create func(maxBytes int64) error) error {
	err := create(0)
	if !refusedAs(err, errMaxBytesRequired) {
		return err
	}
	account, err := js.AccountInfo(ctx)
	if err != nil {
		return err
	}
	tier, tiered := account.Tiers[fmt.Sprint("R", copies)]
	shares := int64(3)
	if !tiered { // then each copy counts
		tier, shares = account.Tier, 3*int64(copies)
	}
	size := int64(mostReserved)
	if limit := tier.Limits.MaxStore; limit > 0 {
		size = min(size, max(leastReserved, (limit-int64(max(tier.Store, tier.ReservedStore)))/shares))
	}
	if limit := tier.Limits.StoreMaxStreamBytes; limit > 0 {
		size = min(size, limit)
	}
	for err = create(size); refusedAs(err, errNoStorage, errNoPeers) && size/3 >= leastReserved; err = create(size) {
		size /= 3
	}
	return err
}
