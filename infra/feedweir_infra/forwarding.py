"""Carries a subscription's events to another account or region, since a rule must be where its bus is.

The two stacks know each other's resources by name alone. So neither depends on the other, and no cycle can form.
"""

from hashlib import sha256

from aws_cdk import Annotations, IResource, Stack, Token
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as targets
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms
from aws_cdk.interfaces import ResourceEnvironment
from constructs import Construct

from feedweir.errors import InvalidInput
from feedweir_infra.alarms import Alarms
from feedweir_infra.existing import known_to_differ
from feedweir_infra.undelivered import let_events_use_key, make_undelivered_queue

Place = Stack | ResourceEnvironment


class Forwarding(Construct):
    """The rule in feedweir's stack that sends one subscription's events, and no others, to that subscription's bus."""

    def __init__(
        self,
        home: Construct,
        subscription: Construct,
        *,
        bus: events.IEventBus,
        pattern: events.EventPattern,
        alarms: Alarms | None,
        key: kms.IKey | None,
    ) -> None:
        super().__init__(home, f"Forwarding{subscription.node.addr[-8:]}")
        here, there = Stack.of(self), Stack.of(subscription)
        # It names the role and the receiving bus. One app may be deployed many times, and roles have no region.
        parts = [self.node.addr, here.stack_name, here.account, here.region]
        digest = sha256(" ".join(part for part in parts if not Token.is_unresolved(part)).encode()).hexdigest()
        self.name = f"feedweir-forwarding-{digest[:16]}"

        self.dead_letters = make_undelivered_queue(self, key)
        let_events_use_key(self.dead_letters)
        role = iam.Role(self, "Role", role_name=self.name, assumed_by=iam.ServicePrincipal("events.amazonaws.com"))
        arn = here.format_arn(
            service="events", account=there.account, region=there.region, resource=f"event-bus/{self.name}"
        )
        receiver = events.EventBus.from_event_bus_arn(self, "Receiver", arn)
        target = targets.EventBus(receiver, role=role, dead_letter_queue=self.dead_letters)
        self.rule = events.Rule(self, "Rule", event_bus=bus, event_pattern=pattern, targets=[target])
        self.alarm = alarms.watch_undelivered(self, self.dead_letters, shared=True) if alarms else None


def make_receiving_bus(subscription: Construct, forwarding: Forwarding) -> events.EventBus:
    bus = events.EventBus(subscription, "Bus", event_bus_name=forwarding.name)
    stack, sender = Stack.of(subscription), Stack.of(forwarding).account
    if known_to_differ(stack.account, sender):
        # The role is named in a condition, because a principal must exist before a policy can name it.
        role = stack.format_arn(service="iam", region="", account=sender, resource=f"role/{forwarding.name}")
        statement = iam.PolicyStatement(
            sid=forwarding.name,
            principals=[iam.AccountPrincipal(sender)],
            actions=["events:PutEvents"],
            resources=[bus.event_bus_arn],
            conditions={"ArnEquals": {"aws:PrincipalArn": role}},
        )
        bus.add_to_resource_policy(statement)
    return bus


def must_forward(consumer: IResource, bus: events.IEventBus, home: Construct) -> bool:
    """Say whether the consumer is in another account or region than the bus. Refuse one that cannot be reached."""
    stack, home_stack, path = Stack.of(consumer), Stack.of(home), consumer.node.path
    if is_apart(consumer.env, stack, if_unknown=False):
        raise InvalidInput(
            f"{path} is in another account or region than the stack that imports it; "
            "import it in a stack whose env is its own, so that its rule can be made there",
            "consumer",
        )
    # An imported bus whose ARN is a token does not say where it is, and is taken to be beside feedweir.
    place = home_stack if Token.is_unresolved(bus.env.account) else bus.env
    if not is_apart(stack, place, if_unknown=False):
        if is_apart(stack, home_stack) and not is_apart(stack, home_stack, if_unknown=False):
            Annotations.of(consumer).add_warning_v2(
                "feedweir:unknownEnvironment",
                f"Only one of {stack.node.path} and {home_stack.node.path} has an env, so they are taken to share an "
                "account and a region. If they do not, give both an env, or this subscription will not deploy.",
            )
        return False
    if is_apart(place, home_stack, if_unknown=False):
        raise InvalidInput(
            f"the bus is in another account or region than both {path} and feedweir; subscribe from a stack beside it",
            "consumer",
        )
    if any(Token.is_unresolved(ours) != Token.is_unresolved(theirs) for ours, theirs in _pairs(home_stack, stack)):
        raise InvalidInput(
            f"to forward events to {path}, give both {home_stack.node.path} and {stack.node.path} an env "
            "with an account and a region",
            "consumer",
        )
    return True


def is_apart(one: Place, other: Place, *, if_unknown: bool = True) -> bool:
    """Say whether two places differ in account or region. Where only one of them names it, answer `if_unknown`."""
    return any(
        known_to_differ(ours, theirs) or (if_unknown and Token.is_unresolved(ours) != Token.is_unresolved(theirs))
        for ours, theirs in _pairs(one, other)
    )


def _pairs(one: Place, other: Place) -> list[tuple[str, str]]:
    return [(one.account, other.account), (one.region, other.region)]
