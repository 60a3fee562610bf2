package auditlog

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tokentill/tokentill/internal/database"
)

// searchedPerRow records are searched in about the time that one is rewritten.
const searchedPerRow = 40

// EraseSomeTx puts a pseudonym in the place of a deleted account's name, in up to limit of the
// records after an id, and returns the id that it has come to. Who did what, and when, stays;
// the reason and the refusal, which are free text, go.
func EraseSomeTx(tx *database.Tx, account, pseudonym string, after int64, limit int) (reached int64, more bool, err error) {
	quoted, err := json.Marshal(account)
	var newest int64
	if err = cmp.Or(err, tx.Model(&Record{}).Select("COALESCE(MAX(id), 0)").Scan(&newest).Error); err != nil {
		return 0, false, err
	}
	reached = min(newest, after+int64(limit*searchedPerRow))
	var records []Record
	err = tx.Where("id > ? AND id <= ?", after, reached).
		Where("INSTR(target, ?) > 0 OR INSTR(target, ?) > 0 OR INSTR(request, ?) > 0", account, url.PathEscape(account), `"account":`+string(quoted)).
		Order("id").Limit(limit).Find(&records).Error
	for _, r := range records {
		if r.erase(account, pseudonym) {
			err = cmp.Or(err, tx.Select("target", "request", "reason", "detail").Updates(&r).Error)
		}
	}
	if len(records) == limit {
		reached = records[limit-1].ID
	}
	return reached, reached < newest, err
}

// erase reports whether the record was about the account.
func (r *Record) erase(account, pseudonym string) (about bool) {
	var fields map[string]jsontext.Value
	var named string
	_ = json.Unmarshal(r.Request, &fields) // A request that is no object names no account.
	if json.Unmarshal(fields["account"], &named) == nil && named == account {
		fields["account"], about = jsontext.Value(`"`+pseudonym+`"`), true
	}
	start, rest, _ := strings.Cut(r.Target, "/accounts/")
	segment, _, _ := strings.Cut(rest, "/")
	if inPath, _ := url.PathUnescape(segment); inPath == account {
		r.Target, about = start+"/accounts/"+pseudonym+rest[len(segment):], true
	} else if r.Target == account {
		r.Target, about = pseudonym, true
	}
	for _, personal := range []string{"reason", "note", "name", "spender"} {
		delete(fields, personal)
	}
	r.Request, _ = json.Marshal(fields, json.Deterministic(true))
	r.Reason, r.Detail = "", ""
	return about
}
