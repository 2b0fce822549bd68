package jsonrpc

import (
	"errors"
	"testing"

	"wirecost/arms"
)

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":7,"result":"a"}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":"7","result":"a"}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":null,"error":{"code":1}}`))
	f.Add(Request(1, "ping", nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		message, err := Decode[string](data, 7)
		if _, classified := errors.AsType[*arms.Failure](err); err != nil && !classified {
			t.Errorf("an error without a kind: %v", err)
		}
		if err == nil && message.Method == "" &&
			(message.Result == nil || string(message.ID) != "7" || message.Error != nil) {
			t.Errorf("accepted %+v", message)
		}
	})
}
