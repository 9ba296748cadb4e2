"""Managed policies for an IAM user or group, whose inline policies end at 2,048 and 5,120 characters."""

from typing import cast

from aws_cdk import Stack
from aws_cdk import aws_iam as iam
from constructs import Construct


class UserPolicies(Construct):
    """Takes grants on behalf of a user or a group. One managed policy ends at 6,144 characters, so there are two."""

    def __init__(self, holder: iam.IGrantable, id: str) -> None:
        # They go in the holder's stack, as an inline policy would, so that the stacks depend on each other one way.
        super().__init__(Stack.of(cast(Construct, holder)), id)
        self.queues = iam.ManagedPolicy(self, "Queues", description="feedweir: the CLI's use of the queues")
        self._others = iam.ManagedPolicy(self, "Data", description="feedweir: the CLI's use of all but the queues")
        for policy in (self.queues, self._others):
            if hasattr(holder, "user_arn"):
                policy.attach_to_user(cast(iam.IUser, holder))
            else:
                policy.attach_to_group(cast(iam.IGroup, holder))

    @property
    def grant_principal(self) -> iam.IPrincipal:
        return self._others.grant_principal


def grantee_with_room(user: iam.IGrantable, id: str) -> iam.IGrantable:
    """Return where to put a long list of grants. A role has room, and CDK moves what overflows it."""
    if not (hasattr(user, "user_arn") or hasattr(user, "group_arn")):
        return user
    holder = cast(Construct, user)
    id = f"{id}For{holder.node.addr[-8:]}"
    made = Stack.of(holder).node.try_find_child(id)
    return made if isinstance(made, UserPolicies) else UserPolicies(user, id)
