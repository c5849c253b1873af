package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"engrim/scripts/internal/lab"
)

const mcpGreeting = `{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "frozen", "version": "1"}}`

// tools returns the MCP server's tools, with the shape of their arguments.
func tools(r release) any {
	found := map[string]any{}
	for line := range strings.Lines(r.blank("laptop").Pipe(`{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": `+mcpGreeting+"}\n"+
		`{"jsonrpc": "2.0", "id": 2, "method": "tools/list"}`+"\n", "serve", "--mcp")) {
		for _, tool := range gjson.Get(line, "result.tools").Array() {
			found[tool.Get("name").String()] = shape(tool, tool.Get("inputSchema"), 2, true)
		}
	}
	return found
}

// routes returns the HTTP API's routes, with their parameters and the shape of their bodies and answers.
func routes(r release) any {
	m := r.blank("laptop")
	server := m.Start("serve", "--http", "127.0.0.1:0")
	defer server.Stop()
	address := listening(server)
	token, err := os.ReadFile(filepath.Join(home(m), "http.token"))
	check(r.t, err)
	doc, found := gjson.Parse(r.request(http.MethodGet, address+"/v1/openapi.json", strings.TrimSpace(string(token)), "")), map[string]any{}
	for path, methods := range doc.Get("paths").Map() {
		for method, op := range methods.Map() {
			route := map[string]any{}
			for _, parameter := range op.Get("parameters").Array() {
				route[parameter.Get("in").String()+" "+parameter.Get("name").String()] = true
			}
			if body := op.Get("requestBody.content.application/json.schema"); body.Exists() {
				route["body"] = shape(doc, body, 2, true)
			}
			for status, response := range op.Get("responses").Map() {
				if status[0] == '2' {
					route[status] = shape(doc, response.Get("content.application/json.schema"), 1, false)
				}
			}
			found[strings.ToUpper(method)+" "+path] = route
		}
	}
	return found
}

// shape returns what a client relies on in a JSON schema, as a tree that a later version may only add to: the fields to some
// depth, and in a request the values that it may choose from and what it may leave out.
func shape(doc, schema gjson.Result, depth int, request bool) map[string]any {
	if name, ok := strings.CutPrefix(schema.Get("$ref").String(), "#/"); ok {
		return shape(doc, doc.Get(strings.ReplaceAll(name, "/", ".")), depth, request)
	} else if items := schema.Get("items"); items.Exists() {
		return shape(doc, items, depth, request)
	}
	tree, required := map[string]any{}, schema.Get("required").Array()
	for name, field := range schema.Get("properties").Map() {
		if depth == 0 {
			break
		}
		below := shape(doc, field, depth-1, request)
		if tree[name] = below; request && !slices.ContainsFunc(required, func(r gjson.Result) bool { return r.String() == name }) {
			below["(optional)"] = true
		}
	}
	for _, value := range schema.Get("enum").Array() {
		if request {
			tree["="+value.String()] = true
		}
	}
	return tree
}

func listening(server *lab.Process) string { return strings.TrimPrefix(server.Line(), "Listening on ") }

func (r release) request(method, url, token, body string) string {
	req, err := http.NewRequest(method, url, strings.NewReader(body))
	check(r.t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: lab.Patience}).Do(req)
	check(r.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if check(r.t, err); response.StatusCode != http.StatusOK {
		r.t.Fatalf("%s %s: %s: %s", method, url, response.Status, answer)
	}
	return string(answer)
}

// throughProxy starts a conversation and keeps the proxy's files, or goes on with it from those. It returns what the model got before the first prompt.
func (r release) throughProxy(m *lab.Machine, goOn bool) (prefix any) {
	const answer = `{"role": "assistant", "content": "In Postgres."}`
	asked := make(chan []byte, 1)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body) // a part of it is no JSON
		asked <- body
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id": "first", "choices": [{"index": 0, "message": %s, "finish_reason": "stop"}]}`, answer)
	}))
	defer model.Close()
	files, messages := filepath.Join(home(m), "proxy"), `{"role": "user", "content": "Where do orders live?"}`
	if goOn {
		check(r.t, os.CopyFS(files, os.DirFS(r.path("proxy"))))
		m.Run("add", "-t", "feedback", "-s", "A new conversation would be told this", "--pin")
		messages += ", " + answer + `, {"role": "user", "content": "Thank you."}`
	}
	proxy := m.Start("proxy", "--upstream", model.URL, "--listen", "127.0.0.1:0")
	r.request(http.MethodPost, listening(proxy)+"/v1/chat/completions", "none", `{"model": "any", "messages": [`+messages+`]}`)
	if proxy.Stop(); !goOn {
		check(r.t, os.CopyFS(r.path("proxy"), os.DirFS(files)))
	}
	check(r.t, json.Unmarshal([]byte(gjson.GetBytes(<-asked, "messages.0").Raw), &prefix))
	return prefix
}
