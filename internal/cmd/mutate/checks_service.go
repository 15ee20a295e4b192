package main

var serviceChecks = []check{
	inService("a route's tool", "visit.go", "!v.may(tool)", "false", "NoRouteSignsMore"),
	inService("a declared intent", "submit.go", "s.Spend == nil && s.Receive == nil", "len(s.Spend) == 0", "NoRouteSignsMore"),
	inService("a lost outcome over HTTP", "submit.go", "r.DeliveryKey, err = deliveryKey(r)", "", "OutcomeThatWasLost"),
	inService("a name given twice", "body.go", "if seen[name]", "if false", "MalformedBody"),
}

func inService(name, file, code, weakened, tests string) check {
	return check{name, "signguard/service/" + file, code, weakened, "signguard/service", tests}
}
