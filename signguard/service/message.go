package service

import (
	"github.com/signsafe/signsafe/signguard"
)

func messageArguments(message *string) arguments {
	return arguments{"message": {message, "a string of base64"}}
}

// signMessage signs a text that the policy lists for the identity, so it needs no tool.
func (v *visit) signMessage() {
	var encoded string
	var text []byte
	err := messageArguments(&encoded).decode(v.body)
	if err == nil {
		text, err = fromBase64("message", encoded)
	}
	if err != nil {
		v.refuse(err)
		return
	}
	signature, err := v.guard.SignListedMessage(v.ctx, text)
	if err != nil {
		v.reply(refusalOf(err))
		return
	}
	v.reply(&result{Status: signguard.StatusSigned, Message: "The text is signed.", Signature: signature.String()})
}
