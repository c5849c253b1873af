// Package bucket is the client of the S3 mailbox. Importing it lets package s3 open one.
package bucket

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/packs"
	"engrim/sync/mailbox/s3"
)

func init() {
	s3.Connect = func(at s3.Location, v mailbox.Visitor) packs.Store { return &bucket{Location: at, visitor: v} }
}

const (
	markerFile = "engrim-mailbox.txt"
	markerText = "This is an engrim mailbox, format 1. The objects under engrim-*/ are encrypted. Do not edit or expire them.\n"
	// maxPages of 1,000 keys are far more than a space has. It ends a listing that a server never ends.
	maxPages = 1000
	// bulletinsDir lies among a space's packs, so that one listing shows both.
	bulletinsDir = "bulletins/"
)

// A bucket is the [packs.Store] at a location.
type bucket struct {
	s3.Location
	visitor mailbox.Visitor

	mu     sync.Mutex
	client *client // the one that was last used
	region string  // as the server has corrected it
	// bulletins is what the last listing of the packs showed of them, until that is used.
	bulletins *packs.Listing
	// inUse says that the last listing showed the place to be a mailbox.
	inUse bool
}

func (b *bucket) String() string {
	return "the bucket s3://" + strings.TrimSuffix(b.Bucket+"/"+b.Prefix, "/")
}

func (b *bucket) Advice() string { return "delete those that stay broken from the bucket" }

// Prepare lets credentials that only read pass at a place that is a mailbox already.
func (b *bucket) Prepare(ctx context.Context) error {
	f := files{b, ctx, b.Prefix}
	marked, err := f.marked()
	if err == nil && !marked && b.Endpoint != "" && b.diverted() {
		err = fmt.Errorf("the address names %s, but your AWS settings name %s and would count; change either", b.Endpoint, b.server())
	} else if err == nil && !marked {
		_, err = f.put(markerFile, []byte(markerText))
	}
	if err != nil {
		return err
	}
	probe, err := f.put(".engrim-probe-"+rand.Text(), nil)
	if errors.Is(err, mailbox.ErrReadOnly) && marked {
		return nil
	} else if err == nil {
		_ = f.Remove(probe.Name) // a sync says so when something has to be deleted, and cannot be
	}
	return err
}

func (b *bucket) Open(ctx context.Context, dir string) (packs.Files, error) {
	if of, ok := packs.BulletinsOf(dir); ok {
		return files{b, ctx, b.Prefix + of + "/" + bulletinsDir}, nil
	}
	return files{b, ctx, b.Prefix + dir + "/"}, nil
}

// files are the objects whose keys are dir and a name.
type files struct {
	*bucket
	ctx context.Context
	dir string
}

func (f files) List() (found packs.Listing, err error) {
	known := f.bulletins
	if f.bulletins = nil; known != nil && strings.HasSuffix(f.dir, bulletinsDir) {
		return *known, nil
	}
	var bulletins packs.Listing
	err = f.list(f.dir, func(key string, o types.Object) {
		dir, base := path.Split(key)
		if hash, ok := packs.HashIn(base); ok && dir == f.dir {
			found.Packs = append(found.Packs, listed(key, hash, aws.ToInt64(o.Size), o.ETag))
		} else if ok && dir == f.dir+bulletinsDir {
			bulletins.Packs = append(bulletins.Packs, listed(key, hash, aws.ToInt64(o.Size), o.ETag))
		}
	})
	if err == nil && !strings.HasSuffix(f.dir, bulletinsDir) {
		f.bulletins, f.inUse = &bulletins, len(found.Packs) > 0
	}
	return found, err
}

// list shows each object once whose key starts with prefix.
func (f files) list(prefix string, each func(key string, o types.Object)) error {
	in := api.ListObjectsV2Input{Bucket: &f.Bucket, Prefix: &prefix}
	seen, tokens := map[string]bool{}, map[string]bool{"": true}
	for range maxPages {
		var page *api.ListObjectsV2Output
		if err := f.call(f.ctx, listing, func(c *api.Client) (err error) {
			page, err = c.ListObjectsV2(f.ctx, &in)
			return err
		}); err != nil {
			return err
		}
		if page.Name == nil && page.IsTruncated == nil && page.KeyCount == nil {
			break // a web page would pass for an empty bucket
		}
		for _, o := range page.Contents {
			if key := aws.ToString(o.Key); !seen[key] && strings.HasPrefix(key, prefix) {
				seen[key] = true
				each(key, o)
			}
		}
		next := aws.ToString(page.NextContinuationToken)
		if !aws.ToBool(page.IsTruncated) {
			return nil
		} else if tokens[next] {
			break
		}
		in.ContinuationToken, tokens[next] = &next, true
	}
	return f.explain(listing, errListing)
}

// listed takes the ETag for the time of the last change, since a write's answer has it too.
func listed(key string, hash mailbox.ID, size int64, etag *string) packs.File {
	sum := fnv.New64a()
	_, _ = io.WriteString(sum, strings.Trim(aws.ToString(etag), `"`))
	return packs.File{Name: key, Hash: hash, Size: size, Modified: int64(sum.Sum64())}
}

func (f files) Read(name string, limit int64) (data []byte, err error) {
	err = f.call(f.ctx, reading, func(c *api.Client) (err error) {
		// The client tries a request again, but not a body that breaks off.
		for range 3 {
			var out *api.GetObjectOutput
			if out, err = c.GetObject(f.ctx, &api.GetObjectInput{Bucket: &f.Bucket, Key: &name}); err != nil {
				return err
			}
			data, err = packs.ReadAll(out.Body, aws.ToInt64(out.ContentLength), limit)
			if _ = out.Body.Close(); err == nil || stalled(err) {
				break
			}
		}
		return err
	})
	return data, err
}

func (f files) marked() (marked bool, err error) {
	err = f.list(f.Prefix+markerFile, func(string, types.Object) { marked = true })
	return marked, err
}

// Write begins a mailbox only at the very place that the user has chosen. A teammate must not have these credentials
// fill any bucket that they open, and records that went to a namesake on another server would reach nobody.
func (f files) Write(base string, data []byte) (_ packs.File, err error) {
	if !f.inUse && (!f.agreed() || f.diverted()) {
		if f.inUse, err = f.marked(); err != nil {
			return packs.File{}, err
		} else if !f.inUse {
			return packs.File{}, f.explain(writing, errUnmarked)
		}
	}
	return f.put(base, data)
}

// put sends the checksum that all servers know, so that none stores a part.
func (f files) put(base string, data []byte) (file packs.File, err error) {
	key, sum := f.dir+base, md5.Sum(data)
	err = f.call(f.ctx, writing, func(c *api.Client) error {
		out, err := c.PutObject(f.ctx, &api.PutObjectInput{
			Bucket: &f.Bucket, Key: &key, Body: bytes.NewReader(data), ContentMD5: new(base64.StdEncoding.EncodeToString(sum[:])),
		})
		if hash, _ := packs.HashIn(base); err == nil {
			file = listed(key, hash, int64(len(data)), out.ETag)
		}
		return err
	})
	return file, err
}

// Remove also deletes the versions that a bucket keeps of a deleted object, or a forgotten record would stay there.
func (f files) Remove(name string) error {
	var versioned bool
	err := f.call(f.ctx, deleting, func(c *api.Client) error {
		out, err := c.DeleteObject(f.ctx, &api.DeleteObjectInput{Bucket: &f.Bucket, Key: &name})
		versioned = err == nil && (aws.ToBool(out.DeleteMarker) || out.VersionId != nil && *out.VersionId != "null")
		return err
	})
	if versioned {
		err = f.call(f.ctx, purging, func(c *api.Client) error { return f.purge(c, name) })
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// purge deletes the markers last, since without one the object would be back.
func (f files) purge(c *api.Client, key string) error {
	out, err := c.ListObjectVersions(f.ctx, &api.ListObjectVersionsInput{Bucket: &f.Bucket, Prefix: &key})
	if err != nil {
		return err
	}
	for _, marker := range out.DeleteMarkers {
		out.Versions = append(out.Versions, types.ObjectVersion{Key: marker.Key, VersionId: marker.VersionId})
	}
	for _, v := range out.Versions {
		if aws.ToString(v.Key) != key {
			continue
		}
		_, err := c.DeleteObject(f.ctx, &api.DeleteObjectInput{Bucket: &f.Bucket, Key: &key, VersionId: v.VersionId})
		if err != nil && answerOf(err).status != http.StatusNotFound {
			return err
		}
	}
	return nil
}

func (files) ReadsConcurrently() {}

func (files) Commit() error { return nil }

func (files) Close() {}
