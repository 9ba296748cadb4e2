"""DynamoDB's expressions as PynamoDB spells them, and its measure of an item."""

import operator
import re
from decimal import Decimal

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TOKEN = re.compile(r"[#:]?\w+|[<>=]+|\S")


class Expression:
    def __init__(self, text, params):
        self._tokens = _TOKEN.findall(text)
        self._names, self._values = params["ExpressionAttributeNames"], params.get("ExpressionAttributeValues", {})

    def holds(self, item):
        self._left, self._item = self._tokens[::-1], item
        met = self._condition()
        assert not self._left, self._tokens
        return met

    def applied_to(self, item):
        self._left, self._item, new, verb = self._tokens[::-1], item, dict(item), None
        while self._left:
            word = self._left.pop()
            verb, name = verb if word == "," else word, self._names[self._left.pop()]
            if verb == "REMOVE":
                new.pop(name, None)
            elif verb == "ADD":
                new[name] = {"N": str(Decimal(item.get(name, {"N": 0})["N"]) + Decimal(self._operand()["N"]))}
            else:
                assert verb == "SET", verb
                self._skip("=")
                new[name] = self._operand()
        return new

    def _condition(self):
        met = self._term()
        while self._left and self._left[-1] in ("AND", "OR"):  # PynamoDB brackets each pair
            met = (operator.and_ if self._left.pop() == "AND" else operator.or_)(met, self._term())
        return met

    def _term(self):
        if self._left[-1] in ("attribute_exists", "attribute_not_exists"):
            wanted = self._left.pop() == "attribute_exists"
            return (self._bracketed(self._operand) is not None) == wanted
        if self._left[-1] == "(":
            return self._bracketed(self._condition)
        left, sign, right = self._operand(), self._left.pop(), self._operand()
        if sign in ("=", "<>"):
            return (left == right) == (sign == "=")
        if sign == "BETWEEN":
            self._skip("AND")
            high = self._operand()
            return left is not None and _scalar(right) <= _scalar(left) <= _scalar(high)
        return left is not None and _COMPARISONS[sign](_scalar(left), _scalar(right))

    def _operand(self):
        token = self._left.pop()
        if token == "if_not_exists":
            stored, _, default = self._bracketed(lambda: (self._operand(), self._skip(","), self._operand()))
            return stored or default
        if token.startswith(":"):
            return self._values[token]
        value = self._item.get(self._names[token])
        while self._left[-1:] == ["."]:
            self._skip(".")
            value = (value or {}).get("M", {}).get(self._names[self._left.pop()])
        return value

    def _bracketed(self, read):
        self._skip("(")
        inner = read()
        self._skip(")")
        return inner

    def _skip(self, token):
        found = self._left.pop()
        assert found == token, self._tokens


def _scalar(value):
    return Decimal(value["N"]) if "N" in value else value["S"]


def size_of(item):
    """In bytes, as DynamoDB bills and limits it."""
    return sum(len(name.encode()) + _size(value) for name, value in item.items())


def _size(value):
    ((kind, inner),) = value.items()
    match kind:
        case "S":
            return len(inner.encode())
        case "B":
            return len(inner)
        case "N":
            return 1 + (len(re.sub(r"\D", "", inner).strip("0")) + 1) // 2
        case "SS":
            return sum(len(each.encode()) for each in inner)
        case "BS":
            return sum(map(len, inner))
        case "M":
            return 3 + len(inner) + size_of(inner)
        case "L":
            return 3 + len(inner) + sum(map(_size, inner))
    return 1
