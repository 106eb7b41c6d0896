"""The few words by which the owner filters the audit trail. Every event type has one."""

from typing import Literal

EventKind = Literal[
    "issue", "assignment", "run", "check", "review", "decision", "merge", "alert", "agent",
    "settings", "cleanup", "tracker", "stack",
]  # fmt: skip

# By the names under which they are stored, which never change.
TYPES: dict[EventKind, tuple[str, ...]] = {
    "issue": ("issue_imported", "issue_moved", "stage_reached", "judging_restarted", "released"),
    "assignment": (
        "assigned", "terms_edited", "feedback_given", "recalled", "requeued", "delay_ended",
        "rested", "reordered", "handed_over", "taken", "submitted", "assignment_closed",
        "context_renewed",
    ),
    "run": (
        "run_started", "worktree_ready", "run_launched", "run_observed", "mail_queued", "mail_sent",
        "message_sent", "messages_read", "handoff_posted", "errand_counted", "charged",
        "silence_changed", "stop_requested", "kill_switch_set", "run_ended",
    ),
    "check": (
        "check_started", "check_ended", "checks_concluded", "flagged", "prepare_allowed",
        "check_blamed", "check_set_aside", "trial_started", "trial_awaited", "trial_advanced",
        "tests_examined",
    ),
    "review": (
        "reviewed", "commented", "finding_filed", "reported", "report_advanced", "item_filed",
    ),
    "decision": (
        "decision_opened", "decision_closed", "proposed", "proposal_advanced", "budget_raised",
        "day_refused", "day_moved",
    ),
    "merge": (
        "permission_used", "merge_built", "tip_set", "stray_changed", "update_queued",
        "update_built", "update_advanced", "reverted", "sync_handed_over", "change_arrived",
        "offer_made", "offer_built", "offer_judged", "offer_pushed",
    ),
    "alert": ("alert_raised", "alert_cleared", "access_refused", "disk_reported"),
    "agent": (
        "agent_paused", "agent_examined", "login_paused", "login_refreshed", "quota_recorded",
        "owner_wrote",
    ),
    "settings": ("configured", "auto_merge_set", "allowed", "revoked", "context_changed"),
    "cleanup": ("cleaned_up", "cleanup_failed"),
    "stack": ("stack_placed", "stack_ordered", "stack_settled", "stack_asked"),
    "tracker": (
        "link_changed", "drift_noted", "status_pushed", "backlog_answered", "writes_dropped",
        "outsider_edited",
    ),
}  # fmt: skip

KIND_OF = {type: kind for kind, types in TYPES.items() for type in types}
