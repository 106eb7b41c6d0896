"""All that we ask of Linear.

A query may cost 10,000 points: 1 for an object and 0.1 for a property, times the `first` of every
list around it, however few come back. So the lists inside an issue start short.
"""

PAGE = 100

_MORE = "pageInfo { hasNextPage endCursor }"
_LABELS = "nodes { id name } " + _MORE
_RELATIONS = (
    "nodes { id type issue { id identifier archivedAt trashed state { name type } } } " + _MORE
)
_USER = "displayName guest app isMe"
_ISSUE = f"""
    id identifier title description url priority createdAt archivedAt trashed integrationSourceType
    state {{ name type }} team {{ id key name }} project {{ id }} assignee {{ {_USER} }}
    creator {{ {_USER} }} asksRequester {{ {_USER} }} botActor {{ name }}
    externalUserCreator {{ displayName }} asksExternalUserRequester {{ displayName }}
    labels(first: 10) {{ {_LABELS} }}
    inverseRelations(first: 8) {{ {_RELATIONS} }}
"""

ISSUE = f"query Issue($id: String!) {{ issue(id: $id) {{ {_ISSUE} }} }}"
# By creation, since an edit would move an issue from one page to another.
ISSUES = f"""
query Issues($filter: IssueFilter!, $first: Int!, $after: String, $archived: Boolean!) {{
    issues(
        filter: $filter, first: $first, after: $after, includeArchived: $archived,
        orderBy: createdAt
    ) {{ nodes {{ {_ISSUE} }} {_MORE} }}
}}"""
STAMPS = f"""
query Stamps($since: DateTimeOrDuration!, $after: String, $team: TeamFilter) {{
    organization {{ id name }}
    teams(filter: $team, first: 1) {{ nodes {{ id key name }} {_MORE} }}
    issues(
        filter: {{ updatedAt: {{ gte: $since }} }}, first: 250, after: $after,
        includeArchived: true, orderBy: createdAt
    ) {{ nodes {{ id updatedAt identifier previousIdentifiers }} {_MORE} }}
}}"""
MORE_LABELS = f"""
query MoreLabels($id: String!, $after: String) {{
    issue(id: $id) {{ labels(first: 100, after: $after) {{ {_LABELS} }} }}
}}"""
MORE_RELATIONS = f"""
query MoreRelations($id: String!, $after: String) {{
    issue(id: $id) {{ inverseRelations(first: 100, after: $after) {{ {_RELATIONS} }} }}
}}"""
WORKSPACE = "query Workspace { organization { id name } }"
TEAMS = f"""
query Teams($after: String) {{
    teams(first: 100, after: $after) {{ nodes {{ id key name }} {_MORE} }}
}}"""
PROJECTS = f"""
query Projects($filter: ProjectFilter, $after: String) {{
    projects(filter: $filter, first: 100, after: $after) {{ nodes {{ id name }} {_MORE} }}
}}"""
PROJECT_TEAMS = f"""
query ProjectTeams($id: String!, $after: String) {{
    project(id: $id) {{ teams(first: 100, after: $after) {{ nodes {{ id key name }} {_MORE} }} }}
}}"""
STATES = f"""
query States($team: ID!, $after: String) {{
    workflowStates(filter: {{ team: {{ id: {{ eq: $team }} }} }}, first: 100, after: $after) {{
        nodes {{ id name type position }} {_MORE}
    }}
}}"""
LABELS = f"""
query Labels($name: String!, $team: ID!, $after: String) {{
    issueLabels(first: 10, after: $after, filter: {{
        name: {{ eqIgnoreCase: $name }}, isGroup: {{ eq: false }},
        or: [{{ team: {{ id: {{ eq: $team }} }} }}, {{ team: {{ null: true }} }}]
    }}) {{ {_LABELS} }}
}}"""
ALL_LABELS = f"""
query AllLabels($filter: IssueLabelFilter, $after: String) {{
    issueLabels(filter: $filter, first: 250, after: $after) {{ {_LABELS} }}
}}"""
COMMENT = "query Comment($id: String!) { comment(id: $id) { id } }"

CREATE_ISSUE = """
mutation CreateIssue($input: IssueCreateInput!) { issueCreate(input: $input) { success } }"""
UPDATE_ISSUE = """
mutation UpdateIssue($id: String!, $input: IssueUpdateInput!) {
    issueUpdate(id: $id, input: $input) { success }
}"""
CREATE_COMMENT = """
mutation CreateComment($input: CommentCreateInput!) { commentCreate(input: $input) { success } }"""
CREATE_LABEL = """
mutation CreateLabel($input: IssueLabelCreateInput!) {
    issueLabelCreate(input: $input) { success }
}"""
CREATE_RELATION = """
mutation CreateRelation($input: IssueRelationCreateInput!) {
    issueRelationCreate(input: $input) { success }
}"""
DELETE_RELATION = """
mutation DeleteRelation($id: String!) { issueRelationDelete(id: $id) { success } }"""
