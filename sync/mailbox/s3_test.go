package mailbox_test

import (
	"os"
	"testing"

	"engrim/sync/mailbox/kinds"
	"engrim/sync/mailbox/s3"
	_ "engrim/sync/mailbox/s3/bucket"
	"engrim/sync/mailbox/s3/s3test"
)

func init() {
	sites["s3"] = func(t *testing.T) site { return bucketSite(s3test.New(t)) }
	for name := range s3.Own() {
		must(0, os.Unsetenv(name))
	}
	s3.Lend(s3test.Variables(s3test.Writer))
}

func bucketSite(server *s3test.Server) site {
	return site{Address: must(kinds.Parse("s3://" + s3test.Bucket + "/a team/mail?endpoint=" + server.URL)), stored: server.Stored}
}
