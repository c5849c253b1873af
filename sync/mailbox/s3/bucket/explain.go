package bucket

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go"

	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/packs"
)

// An action is what a request does, by the permission that it takes.
type action string

const (
	listing  action = "s3:ListBucket"
	reading  action = "s3:GetObject"
	writing  action = "s3:PutObject"
	deleting action = "s3:DeleteObject"
	purging  action = "s3:ListBucketVersions and s3:DeleteObjectVersion"
)

var (
	errUnmarked  = errors.New("no mailbox is there")
	errArchived  = errors.New("moved to an archive by a lifecycle rule")
	errNotAgreed = errors.New("the user has not agreed to the endpoint")
	errListing   = errors.New("no listing, or one without an end")
)

// The texts of the first two are never shown, since they may quote a file or a program that holds a key.
type (
	settingsError    struct{ error }
	credentialsError struct{ error }
	plainError       struct{ error }
)

// An answer is what a server said to a request that failed. Its message is left out, since it may quote the credentials.
type answer struct {
	status       int
	code, region string
}

var (
	codeName       = regexp.MustCompile(`^([A-Z][a-z]+|[A-Z]{2,4}){1,6}$`)
	expectedRegion = regexp.MustCompile(`expect(?:ing|ed):? '(?:\d{8}/)?([\w-]+)['/]`)
)

func answerOf(err error) (a answer) {
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok && response.Response != nil && response.Response.Response != nil {
		a.status, a.region = response.HTTPStatusCode(), response.Response.Header.Get("X-Amz-Bucket-Region")
	}
	if named, ok := errors.AsType[smithy.APIError](err); ok && codeName.MatchString(named.ErrorCode()) && named.ErrorCode() != strings.ToUpper(named.ErrorCode()) {
		a.code = named.ErrorCode()
		if m := expectedRegion.FindStringSubmatch(named.ErrorMessage()); m != nil && a.region == "" && a.code == "AuthorizationHeaderMalformed" {
			a.region = m[1]
		}
	}
	return a
}

func (a answer) String() string { return strings.TrimSpace(fmt.Sprint(a.status, " ", a.code)) }

func (a answer) expired() bool {
	return slices.Contains([]string{"ExpiredToken", "ExpiredTokenException", "TokenRefreshRequired"}, a.code)
}

func (a answer) wrongKey() bool {
	return a.status == http.StatusUnauthorized ||
		slices.Contains([]string{"InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "InvalidTokenId", "InvalidClientTokenId", "InvalidSecurity"}, a.code)
}

// refusesCredentials reports a failure that other credentials or settings might mend.
func refusesCredentials(err error) bool {
	a := answerOf(err)
	return is[settingsError](err) || is[credentialsError](err) || errors.Is(err, errNotAgreed) ||
		a.expired() || a.wrongKey() || a.status == http.StatusForbidden
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

const amazon = "Amazon S3"

// giveCredentials is the next step when there are none that work.
func (b *bucket) giveCredentials() string {
	if b.Profile != "" {
		return fmt.Sprintf("mend the AWS profile %.60q and try again, or run `engrim mailbox add` on it with other credentials", b.Profile)
	}
	return "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or fill in ~/.aws/credentials, and try again"
}

// explain gives a failure as its cause and the next step.
func (b *bucket) explain(what action, err error) error {
	a := answerOf(err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case a.status == http.StatusNotFound && a.code != "NoSuchBucket" && (what == reading || what == deleting):
		return fs.ErrNotExist
	case a.code == "InvalidObjectState":
		return errArchived // the others can still be read
	}
	return packs.Outage{Err: b.cause(what, a, err)}
}

func (b *bucket) cause(what action, a answer, err error) error {
	if plain, ok := errors.AsType[plainError](err); ok {
		return plain.error
	} else if failed, ok := errors.AsType[settingsError](err); ok {
		if profile, ok := errors.AsType[config.SharedConfigProfileNotExistError](failed.error); ok {
			return fmt.Errorf("%s needs the AWS profile %.60q, which does not exist; check AWS_PROFILE and ~/.aws/config, and try again", b, profile.Profile)
		}
		return fmt.Errorf("the AWS settings for %s cannot be used; check the AWS_ variables and ~/.aws/config (a node cannot ask for an MFA code), and try again", b)
	} else if failed, ok := errors.AsType[credentialsError](err); ok {
		return b.whyNoCredentials(failed.error)
	}
	switch {
	case errors.Is(err, errNotAgreed):
		return fmt.Errorf("%s is said to be at %s, which would be sent your AWS key's id and session token; if you trust it, set AWS_ENDPOINT_URL to it, or join with --yes, or as a member run `engrim mailbox add` on it with --team", b, b.Endpoint)
	case errors.Is(err, errUnmarked) && b.diverted():
		return fmt.Errorf("%s at %s, where your AWS settings lead, holds no mailbox and so %w; check AWS_ENDPOINT_URL and try again, or run `engrim mailbox add` on it to begin one there", b, b.server(), mailbox.ErrReadOnly)
	case errors.Is(err, errUnmarked):
		return fmt.Errorf("%s %w from here: a teammate chose it, and it holds no mailbox; new records wait; if you trust it, run `engrim mailbox add` on it with --team", b, mailbox.ErrReadOnly)
	case a.expired():
		return fmt.Errorf("the credentials for %s have expired; renew them, and try again", b)
	case a.code == "RequestTimeTooSkewed":
		return fmt.Errorf("%s refuses the time of this machine; set the clock, and try again", b)
	case a.wrongKey():
		return fmt.Errorf("%s at %s does not accept these credentials (%s); %s", b, b.server(), a, b.giveCredentials())
	case a.code == "NoSuchBucket", a.status == http.StatusNotFound:
		return fmt.Errorf("%s does not exist at %s; create it, or check its name and AWS_ENDPOINT_URL", b, b.server())
	case a.status == http.StatusTooManyRequests, a.code == "SlowDown":
		return fmt.Errorf("%s is throttling requests (%s); nothing is lost, so try again later, as a running node does by itself", b, a)
	case a.status == http.StatusInsufficientStorage, strings.Contains(a.code, "Quota"):
		return fmt.Errorf("%s is full (%s); make room, and new records will follow", b, a)
	case a.status == http.StatusForbidden && what == writing:
		return fmt.Errorf("%s %w with these credentials (%s); reading works, and new records wait until they have %s", b, mailbox.ErrReadOnly, a, what)
	case what == purging && a.status/100 == 4, what == purging && a.status == http.StatusNotImplemented:
		return fmt.Errorf("%s %w, with forgotten records in them, and does not let these credentials delete those (%s); give it a rule that expires old versions, or them %s", b, packs.ErrKept, a, what)
	case a.status == http.StatusForbidden && what == deleting:
		return fmt.Errorf("%s lets these credentials delete nothing (%s), so it keeps forgotten records; give them %s, or sync a machine that has it", b, a, what)
	case a.status == http.StatusForbidden:
		return fmt.Errorf("%s denies these credentials access (%s); give them %s, or %s", b, a, what, b.giveCredentials())
	case stalled(err):
		return fmt.Errorf("%s at %s does not answer in time; check the network, and try again", b, b.server())
	case is[*tls.CertificateVerificationError](err):
		return fmt.Errorf("%s at %s has a certificate that this machine does not trust; check the endpoint, or name its issuer in AWS_CA_BUNDLE", b, b.server())
	case a.status >= 500:
		return fmt.Errorf("the server of %s is failing (%s); nothing is lost, so try again later, as a running node does by itself", b, a)
	case a.status >= 300:
		return fmt.Errorf("%s at %s refuses the request (%s); check AWS_ENDPOINT_URL and AWS_REGION, and try again", b, b.server(), a)
	case errors.Is(err, errListing), is[*smithy.DeserializationError](err):
		return fmt.Errorf("%s at %s gives no whole answer in the S3 protocol; check AWS_ENDPOINT_URL and any proxy, and try again", b, b.server())
	}
	why := "the connection broke"
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		why = failed.Err.Error()
	}
	return fmt.Errorf("cannot reach %s at %s (%s); check the network and AWS_ENDPOINT_URL, and try again", b, b.server(), why)
}

func (b *bucket) whyNoCredentials(err error) error {
	switch text := err.Error(); {
	case is[*processcreds.ProviderError](err):
		return fmt.Errorf("the credential_process of the AWS profile for %s failed; run it yourself to see why, and try again", b)
	case strings.Contains(text, "IMDS"): // the last place that the SDK looks in
		return fmt.Errorf("there are no credentials for %s; %s", b, b.giveCredentials())
	case strings.Contains(text, "SSO"):
		return fmt.Errorf("the sign-in for %s has expired; run `aws sso login`, and try again", b)
	}
	return fmt.Errorf("the credentials for %s could not be fetched or renewed; see whether `aws sts get-caller-identity` works, and try again", b)
}

// server names whom the last request went to.
func (b *bucket) server() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.client != nil && b.client.Options().BaseEndpoint != nil {
		return *b.client.Options().BaseEndpoint
	}
	return amazon
}
