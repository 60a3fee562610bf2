package api

import (
	"bytes"
	"encoding"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tokentill/tokentill/internal/problem"
	"github.com/tokentill/tokentill/internal/refusal"
)

const maxBodyBytes = 1 << 20

var (
	// Beyond this option, the decoder refuses by default what would make two ids
	// look alike or a field ambiguous: broken UTF-8, repeated names, another case.
	strictly = json.RejectUnknownMembers(true)
	// Sorted meters make a replay equal to its first answer byte for byte.
	steadily = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// withBody lends the request's body to use, which must not keep it.
func withBody(c *gin.Context, limit int64, use func([]byte) error) error {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(http.MaxBytesReader(c.Writer, c.Request.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refusal.TooLarge.Because("the body is larger than %d bytes", limit)
	}
	if err != nil {
		return refusal.InvalidRequest.Because("the body did not arrive whole")
	}
	return use(buffer.Bytes())
}

// drainTime bounds drainBody by time rather than size, since a bill may be of any.
const drainTime = 5 * time.Second

// drainBody reads what an early refusal left of a body, as net/http does only for
// connections that stay open. Closing on unread bytes resets the connection, and
// the caller would see that instead of the refusal.
func drainBody(c *gin.Context) {
	c.Next()
	if c.Request.Close && c.Writer.Status() >= http.StatusBadRequest {
		if http.NewResponseController(c.Writer).SetReadDeadline(time.Now().Add(drainTime)) == nil {
			_, _ = io.Copy(io.Discard, c.Request.Body)
		}
	}
}

func send(c *gin.Context, status int, contentType string, answer any) {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	if err := json.MarshalWrite(buffer, answer, steadily); err != nil {
		refuse(c, err)
		return
	}
	buffer.WriteByte('\n')
	c.Data(status, contentType, buffer.Bytes())
}

const problemType = "application/problem+json"

func refuse(c *gin.Context, err error) {
	p := problem.Of(c, err)
	if (p.Status == http.StatusTooManyRequests || p.Status == http.StatusServiceUnavailable) && c.Writer.Header().Get("Retry-After") == "" {
		c.Header("Retry-After", "1")
	}
	if p.Status == http.StatusUnauthorized && c.Writer.Header().Get("WWW-Authenticate") == "" {
		c.Header("WWW-Authenticate", "Bearer")
	}
	c.Abort()
	if unfinished, ok := errors.AsType[unfinishedPurchase](err); ok {
		send(c, p.Status, problemType, &PurchaseProblem{*p, unfinished.order})
		return
	}
	send(c, p.Status, problemType, p)
}

// decode reads JSON into a request; no body is an empty object.
func decode(body []byte, request any, options ...json.Options) error {
	if len(body) == 0 {
		return nil
	}
	err := json.Unmarshal(body, request, append(options, strictly)...)
	if err == nil {
		return nil
	}
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return refusal.InvalidRequest.Because("the body is not valid JSON at byte %d, in %s: %v", broken.ByteOffset, fieldName(broken.JSONPointer), broken.Err)
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return explain(wrong)
	}
	return refusal.InvalidRequest.Because("%v", err)
}

func fieldName(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the body"
	}
	return strings.ReplaceAll(string(pointer[1:min(len(pointer), 200)]), "/", ".")
}

func explain(wrong *json.SemanticError) error {
	field := fieldName(wrong.JSONPointer)
	switch {
	case errors.Is(wrong.Err, json.ErrUnknownName):
		return refusal.InvalidRequest.Because("unknown field %q", field)
	case errors.Is(wrong.Err, strconv.ErrRange):
		return refusal.InvalidRequest.Because("%s is out of range: %.40s", field, wrong.JSONValue)
	case errors.Is(wrong.Err, strconv.ErrSyntax):
		return refusal.InvalidRequest.Because("%s must be a whole number with no point or exponent, not %.40s", field, wrong.JSONValue)
	case wrong.Err != nil && (wrong.JSONKind == '"' || !isText(wrong.GoType)): // The type's own words.
		return refusal.InvalidRequest.Because("%s: %v", field, wrong.Err)
	}
	return refusal.InvalidRequest.Because("%s must be %s", field, expected(wrong.GoType))
}

func isText(t reflect.Type) bool {
	return t != nil && reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func expected(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.String || isText(t):
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Struct || kind == reflect.Map:
		return "an object"
	default:
		return "a whole number"
	}
}
