// Package mailboxes tests the real binaries against a real Git server and a real S3
// server. Its tests need root and SeaweedFS, and so have a tag:
//
//	ENGRIM_TEST_WEED=$(.ci/seaweed) go test -tags netns ./scripts/e2e/mailboxes
package mailboxes
