// Package s3 is the mailbox in a bucket of Amazon S3, or of a server that speaks its protocol.
//
// It only reads addresses, so that a program can link it at no cost. One that goes to a
// bucket also imports package bucket, which has the client.
package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/packs"
)

const (
	scheme = "s3://"
	// maxPrefix leaves room for a pack's name in a key of 1,024 bytes.
	maxPrefix = 800
)

// Kind implements [mailbox.Kind]. Its addresses are s3://BUCKET/PREFIX, and may end in
// ?endpoint=URL&region=NAME&profile=NAME. The profile is an address's secret, since it is one machine's choice.
type Kind struct{}

// Connect is set by package bucket. It touches nothing.
var Connect func(Location, mailbox.Visitor) packs.Store

// A Location is an address in its parts.
type Location struct {
	Bucket string
	// Prefix is empty, or ends in a slash.
	Prefix           string
	Endpoint, Region string
	// Profile, if set, has the credentials, whatever the variables say.
	Profile string
}

func (Kind) Traits() mailbox.Traits {
	return mailbox.Traits{Name: "s3", Erases: true, Poll: 30 * time.Second, IdlePoll: 10 * time.Minute}
}

func (Kind) Claims(text string) bool {
	return strings.EqualFold(text[:min(len(text), len(scheme))], scheme)
}

// Parse never quotes text, which may hold a key by mistake.
func (k Kind) Parse(text string) (mailbox.Address, error) {
	if !k.Claims(text) {
		return mailbox.Address{}, errors.New("a bucket's address is s3://BUCKET/PREFIX")
	}
	place, query, _ := strings.Cut(text[len(scheme):], "?")
	bucket, prefix, _ := strings.Cut(place, "/")
	// Servers disagree about empty parts and dots in a key.
	parts := strings.FieldsFunc(prefix, func(r rune) bool { return r == '/' })
	prefix = "/" + strings.Join(parts, "/") + "/"
	switch {
	case strings.Contains(bucket, ":") && strings.Contains(text, "@"):
		return mailbox.Address{}, errors.New("an address travels to other machines, so it takes no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
	case !isName(bucket, "._-") || len(bucket) > 255:
		return mailbox.Address{}, errors.New("that is no bucket's name; write s3://BUCKET/PREFIX, and name another server than Amazon's in AWS_ENDPOINT_URL")
	case len(prefix) > maxPrefix || !utf8.ValidString(prefix) || strings.ContainsFunc(prefix, func(r rune) bool { return !unicode.IsGraphic(r) || r == '\\' }),
		strings.Contains(prefix, "/./"), strings.Contains(prefix, "/../"):
		return mailbox.Address{}, fmt.Errorf("a prefix is at most %d bytes of plain text, with no backslash and no part that is . or ..; choose another", maxPrefix)
	}
	via, profile, err := parseOptions(query)
	if err != nil {
		return mailbox.Address{}, err
	}
	return mailbox.Address{Kind: k, Place: bucket + strings.TrimRight(prefix, "/"), Via: via, Secret: profile}, nil
}

// parseOptions reads the query of an address. via is all of it but the profile, in its one spelling.
func parseOptions(query string) (via, profile string, err error) {
	options, err := url.ParseQuery(query)
	take := func(name string) string {
		defer delete(options, name)
		return options.Get(name)
	}
	endpoint, region, profile := take("endpoint"), take("region"), take("profile")
	if err != nil || len(options) > 0 || region != "" && (!isName(region, "_-") || len(region) > 63) {
		return "", "", errors.New("a bucket's address can only end in ?endpoint=URL&region=NAME&profile=NAME, or some of the three")
	}
	var parts []string
	if endpoint != "" {
		if endpoint, err = ParseEndpoint(endpoint); err != nil {
			return "", "", err
		}
		parts = append(parts, "endpoint="+endpoint)
	}
	if region != "" {
		parts = append(parts, "region="+region)
	}
	return strings.Join(parts, "&"), profile, nil
}

// ParseEndpoint gives a server's URL its one spelling, in which a person can see where it leads.
func ParseEndpoint(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" || u.Fragment != "" ||
		len(text) > 300 || !isName("x"+u.Host+u.Path, "._-:[]/") || u.Hostname() == "" {
		return "", errors.New("an S3 endpoint is http[s]://HOST[:PORT], without credentials; check the address and AWS_ENDPOINT_URL")
	}
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimRight(u.Path, "/"), nil
}

// isName reports ASCII letters and digits, with any of marks after the first.
func isName(text, marks string) bool {
	for i, c := range []byte(strings.ToLower(text)) {
		if (c < 'a' || c > 'z') && (c < '0' || c > '9') && (i == 0 || strings.IndexByte(marks, c) < 0) || text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return text != ""
}

// Complete names the profile in use, and the endpoint with its region. Amazon tells a client the region itself.
func (Kind) Complete(a mailbox.Address) (_ mailbox.Address, err error) {
	own := Own()
	if own["AWS_ACCESS_KEY_ID"]+own["AWS_ACCESS_KEY"] == "" { // else the profile would not count
		a.Secret = cmp.Or(a.Secret, own["AWS_PROFILE"], own["AWS_DEFAULT_PROFILE"])
	}
	endpoint := cmp.Or(own["AWS_ENDPOINT_URL_S3"], own["AWS_ENDPOINT_URL"])
	if endpoint == "" || strings.EqualFold(own["AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"], "true") {
		return a, nil
	} else if endpoint, err = ParseEndpoint(endpoint); err != nil {
		return a, err
	}
	typed := locate(a)
	if typed.Endpoint != "" && typed.Endpoint != endpoint {
		return a, fmt.Errorf("the address names %s, but AWS_ENDPOINT_URL names %s and would count; unset it, or change either", typed.Endpoint, endpoint)
	}
	a.Via, _, err = parseOptions(url.Values{"endpoint": {endpoint}, "region": {cmp.Or(typed.Region, own["AWS_REGION"], own["AWS_DEFAULT_REGION"])}}.Encode())
	return a, err
}

func (Kind) Spell(a mailbox.Address) string {
	if a.Secret != "" {
		a.Via = strings.TrimPrefix(a.Via+"&profile="+url.QueryEscape(a.Secret), "&")
	}
	return strings.TrimSuffix(scheme+a.Place+"?"+a.Via, "?")
}

func (Kind) Open(a mailbox.Address, v mailbox.Visitor) mailbox.Mailbox {
	return packs.New(Connect(locate(a), v), v)
}

func locate(a mailbox.Address) Location {
	options, _ := url.ParseQuery(a.Via) // Parse wrote it
	bucket, prefix, _ := strings.Cut(a.Place+"/", "/")
	return Location{bucket, prefix, options.Get("endpoint"), options.Get("region"), a.Secret}
}
