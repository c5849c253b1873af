package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

const schemaPrefix = "#/components/schemas/"

func newDescription() *huma.OpenAPI {
	name := func(t reflect.Type, hint string) string {
		name := huma.DefaultSchemaNamer(t, hint)
		return cmp.Or(map[string]string{"Object": "Record", "EventObject": "Event", "DeltaObject": "Change", "BookmarkObject": "Bookmark"}[name], name)
	}
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "engrim", Version: "1", Description: "Memory for coding agents. Answers may gain keys in later releases."},
		Components: &huma.Components{
			Schemas:         huma.NewMapRegistry(schemaPrefix, name),
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
		Security: []map[string][]string{{"token": {}}},
	}
}

// describe serves the description. Call it after the other routes are declared.
func (s *server) describe() {
	var text json.RawMessage
	route(s, "openapi", "GET /v1/openapi.json", "This description", func(*struct{}) (json.RawMessage, error) { return text, nil })

	registry := s.api.OpenAPI().Components.Schemas
	for name, schema := range registry.Map() {
		if strings.HasSuffix(name, "Request") {
			continue // stays strict: a misspelt key would otherwise lose its value in silence
		}
		schema.AdditionalProperties = nil
		for _, field := range reflect.VisibleFields(registry.TypeFromRef(schemaPrefix + name)) {
			// huma has no tag for an object that may be null.
			if key := field.Tag.Get("json"); field.Type.Kind() == reflect.Pointer && schema.Properties[key] != nil && schema.Properties[key].Ref != "" {
				schema.Properties[key] = &huma.Schema{OneOf: []*huma.Schema{schema.Properties[key], {Type: "null"}}}
			}
		}
	}
	text, _ = json.Marshal(s.api.OpenAPI()) // it holds only strings, numbers and maps of them
}

func created(op *huma.Operation) { op.DefaultStatus = http.StatusCreated }
