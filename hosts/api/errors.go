package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"engrim/node"
	"engrim/store"
)

// A failure is the body of every answer but a success.
type failure struct {
	Message string `json:"error" doc:"The cause, and what to do next"`
	status  int
}

func (f *failure) Error() string { return f.Message }

// GetStatus implements huma.StatusError.
func (f *failure) GetStatus() int { return f.status }

const tooLarge = "the body is over the limit of 4 MiB; send less at a time"

func invalid(format string, args ...any) error {
	return &failure{fmt.Sprintf(format, args...), http.StatusUnprocessableEntity}
}

func failureOf(err error) *failure {
	f, ok := errors.AsType[*failure](err)
	switch {
	case ok:
		return f
	case errors.Is(err, node.ErrInvalid):
		return &failure{err.Error(), http.StatusUnprocessableEntity}
	case errors.Is(err, node.ErrNotFound), errors.Is(err, store.ErrForgotten):
		return &failure{err.Error(), http.StatusNotFound}
	case errors.Is(err, node.ErrChanged):
		return &failure{err.Error(), http.StatusConflict}
	case errors.Is(err, store.ErrLocked):
		return &failure{err.Error(), http.StatusServiceUnavailable}
	}
	return &failure{err.Error(), http.StatusInternalServerError}
}

func refuse(w http.ResponseWriter, status int, format string, args ...any) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(failure{Message: fmt.Sprintf(format, args...)}) // the client has gone
}

// useOurErrors gives huma's refusals the same shape. Its own would echo the request's body.
var useOurErrors = sync.OnceFunc(func() {
	huma.NewError = func(status int, message string, details ...error) huma.StatusError {
		var causes []string
		for _, err := range details[:min(len(details), 5)] {
			if d, ok := errors.AsType[*huma.ErrorDetail](err); ok {
				causes = append(causes, fmt.Sprintf("%.200s: %s", d.Location, d.Message))
			}
		}
		if status == http.StatusRequestEntityTooLarge {
			message = tooLarge
		} else if causes != nil {
			message = strings.Join(causes, "; ")
		}
		return &failure{message, status}
	}
})
