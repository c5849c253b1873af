package bucket

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"engrim/sync/mailbox/s3"
)

// Tests shorten these.
var (
	// patience is how long a connection may move no byte.
	patience = 20 * time.Second
	// firstPause doubles with each try of a request.
	firstPause = 250 * time.Millisecond
)

const maxTries = 5

// A client is the SDK's, with what it was made from.
type client struct {
	*api.Client
	of     int // how often variables had been lent when it was made
	region string
}

// call makes a request. If the credentials or the region are wrong, it tries again with what there
// is by now, so that nobody has to restart a node.
func (b *bucket) call(ctx context.Context, what action, request func(*api.Client) error) error {
	envs, count := s3.Lent(b.Location)
	b.mu.Lock()
	c := b.client
	b.mu.Unlock()
	var err error
	if c != nil && c.of == count {
		if err = b.try(ctx, c, request); !refusesCredentials(err) {
			return b.explain(what, err)
		}
	}
	for i, env := range envs {
		c, again := b.connect(ctx, env, count)
		if again == nil {
			again = b.try(ctx, c, request)
		}
		if !refusesCredentials(again) {
			return b.explain(what, again)
		} else if i == 0 {
			err = again
		}
	}
	return b.explain(what, err)
}

var regionName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,63}$`)

// try makes a request, in the bucket's region if that is not the client's.
func (b *bucket) try(ctx context.Context, c *client, request func(*api.Client) error) error {
	err := request(c.Client)
	region := answerOf(err).region
	moved := region != c.region && regionName.MatchString(region)
	b.mu.Lock()
	if moved {
		b.region = region
		c = &client{api.New(c.Options(), func(o *api.Options) { o.Region = region }), c.of, region}
	}
	b.client = c
	b.mu.Unlock()
	if moved && ctx.Err() == nil {
		err = request(c.Client)
	}
	return err
}

// connect reads the settings and credentials as every AWS tool does. It asks the bucket nothing.
func (b *bucket) connect(ctx context.Context, env s3.Variables, count int) (*client, error) {
	b.mu.Lock()
	region := cmp.Or(b.region, b.Region)
	b.mu.Unlock()
	restore := env.Enter()
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithSharedConfigProfile(b.Profile),
		config.WithDefaultRegion("us-east-1"), // it names the right one
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(watch)),
		config.WithLogger(logging.Nop{}),
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }),
	)
	var options api.Options
	if err == nil {
		options = api.NewFromConfig(cfg).Options()
	}
	if restore(); err != nil {
		return nil, settingsError{err}
	}
	if options.BaseEndpoint, err = b.endpoint(aws.ToString(options.BaseEndpoint)); err != nil {
		return nil, err
	}
	if _, err := options.Credentials.Retrieve(ctx); err != nil {
		return nil, credentialsError{err}
	}
	options.Region, options.UsePathStyle, options.Retryer = cmp.Or(region, options.Region), options.BaseEndpoint != nil, retryer()
	// Many servers reject the checksums that are sent in a trailer, and a pack's name is its hash.
	options.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	options.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	options.ContinueHeaderThresholdBytes = -1
	return &client{api.New(options), count, options.Region}, nil
}

// endpoint returns the server to ask, or nil for Amazon's. Each request carries the key's id and the
// session token, so the one that an address names counts only if the user has agreed to it.
func (b *bucket) endpoint(own string) (*string, error) {
	switch {
	case own != "":
		own, err := s3.ParseEndpoint(own)
		if err != nil {
			return nil, plainError{err}
		}
		return &own, nil
	case b.Endpoint == "":
		return nil, nil
	case !b.agreed():
		return nil, errNotAgreed
	}
	return &b.Endpoint, nil
}

// diverted reports whether the last request went to another server than the address says, as the user's settings can make it.
func (b *bucket) diverted() bool { return b.server() != cmp.Or(b.Endpoint, amazon) }

func (b *bucket) agreed() bool { return b.visitor.Agreed != nil && b.visitor.Agreed() }

func retryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = maxTries, ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(try int, _ error) (time.Duration, error) {
			pause := firstPause << min(max(try-1, 0), maxTries)
			return pause/2 + rand.N(pause), nil
		})
		o.Retryables = slices.Insert(o.Retryables, 0, retry.IsErrorRetryable(retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			switch a := answerOf(err); {
			case stalled(err):
				return aws.FalseTernary // a command has waited long enough
			case a.status == http.StatusTooManyRequests, a.code == "BadDigest", a.code == "IncompleteBody":
				return aws.TrueTernary
			}
			return aws.UnknownTernary
		})))
	})
}

// watch ends a connection that stalls, however long a slow transfer takes.
func watch(t *http.Transport) {
	dialer, limit := net.Dialer{Timeout: patience}, patience
	t.IdleConnTimeout = limit / 2
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watched{conn, limit}, nil
	}
}

type watched struct {
	net.Conn
	limit time.Duration
}

func (w watched) Read(p []byte) (int, error) {
	_ = w.SetDeadline(time.Now().Add(w.limit)) // if it fails, so does the read
	return w.Conn.Read(p)
}

func (w watched) Write(p []byte) (n int, err error) {
	for part := range slices.Chunk(p, 16<<10) {
		_ = w.SetDeadline(time.Now().Add(w.limit))
		written, err := w.Conn.Write(part)
		if n += written; err != nil {
			return n, err
		}
	}
	return n, nil
}

func stalled(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return errors.Is(err, os.ErrDeadlineExceeded) || ok && timeout.Timeout()
}
