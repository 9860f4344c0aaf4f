"""mypy's messages, and which parts of each are the defect.

A kind of complaint lists its wordings, from mypy 1.11 on, as `defects.normalise` leaves them. The
first wording that fits decides. A slot in braces says what its text is to the defect:

    {subject}   what is missing, or an operator: with another, it is another defect
    {name}      a variable or parameter: the same, unless it was renamed
    {callee}    `"f"` or `"f" of "Class"`: the same, unless it was renamed
    {module}    the same, unless it was renamed
    {member}    the member of a union that is at fault: the same, unless it was renamed
    {owner}     the type that lacks an attribute, which may later be one member of a union
    {position}  of an item or an argument, or its keyword: changes only with the statement
    {list}      quoted names, which may become fewer
    {cases}     the members of a union, which may become fewer
    {codes}     error codes or options, which may become fewer; if there are none, all
    {found}     the type of the faulty expression: description
    {expected}  the type that its place takes: description
    {_}         any other description

Text in `«»` is optional. A message that has no description, such as `Missing return statement`,
needs no line here; nor does one whose only variable parts are names. See `defects._unlisted`.
"""

from __future__ import annotations

MISSING_ANNOTATIONS = "missing annotations"
MISSING_ARGUMENTS = "missing arguments"
ABSTRACT_CLASS = "abstract class"
UNHANDLED_CASES = "unhandled cases"
MISSING_ATTRIBUTE = "missing attribute"
UNEXPECTED_KEYWORDS = "unexpected keywords"
OPERANDS = "operands"
NONE_ON_THE_LEFT = "None as the left operand"
NONE_ON_THE_RIGHT = "None as the right operand"

# These messages name nothing, and yet one is the sum of the other two.
IMPLIED_LISTS = {
    "Function is missing a type annotation": ("parameters", "return"),
    "Function is missing a type annotation for one or more parameters": ("parameters",),
    "Function is missing a return type annotation": ("return",),
}

# To ignore a code is to ignore these too, so a comment that turns to one of them has narrowed.
NARROWER_CODES = {
    "assignment": ("method-assign",),
    "import": ("import-not-found", "import-untyped"),
    "misc": ("call-arg", "overload-cannot-match", "overload-overlap", "prop-decorator"),
    "typeddict-item": ("typeddict-unknown-key",),
}

_MISMATCH = "has incompatible type {found}; expected {expected}"

WORDINGS: dict[str, list[str]] = {
    # Names and attributes
    "undefined name": ['Name "{subject}" is not defined'],
    "name in a module": [
        'Module {module} has no attribute "{subject}"',
        'Module {module} does not explicitly export attribute "{subject}"',
    ],
    "not iterable": [
        'Item {member} of {_} has no attribute "__iter__" (not iterable)',
        '{owner} has no attribute "__iter__" (not iterable)',
        "{owner} object is not iterable",
    ],
    MISSING_ATTRIBUTE: [
        'Item {member} of {_} has no attribute "{subject}"« ({_})»',
        '{owner} has no attribute "{subject}"« ({_})»',
    ],
    "undefined in superclass": ['"{subject}" undefined in superclass'],
    "redefinition": ["Name {name} already defined« ({_})»"],
    "missing module": [
        'Cannot find implementation or library stub for module named "{subject}"',
        'Library stubs not installed for "{subject}"« ({_})»',
        'Skipping analyzing "{subject}": {_}',
    ],
    # Calls
    UNHANDLED_CASES: [
        'Argument 1 to "assert_never" has incompatible type {cases}; expected "Never"',
        "Match statement has unhandled case for values of type {cases}",
        "Cases within match statement do not exhaustively handle all values: {cases}«. {_}»",
    ],
    "argument type": [
        "Argument {position}« to {callee}» " + _MISMATCH,
        "Array constructor argument {position} of type {found} is not convertible to {_}",
    ],
    MISSING_ARGUMENTS: [
        "Missing positional argument«s» {list} in call to {callee}",
        "Missing named argument {list}« for {callee}»",
    ],
    "too few arguments": ["Too few arguments« for {callee}»"],
    "too many arguments": ["Too many« positional» arguments« for {callee}»"],
    UNEXPECTED_KEYWORDS: [
        "Unexpected keyword argument«s» {list}« for« overloaded function» {callee}»",
        "Extra argument {list} from **args« for {callee}»",
    ],
    "repeated keyword": ['{callee} gets multiple values for keyword argument "{subject}"'],
    "no overload": [
        "No overload variant« of {callee}» matches argument type«s» {_}",
        "All overload variants« of {callee}» require at least one argument",
    ],
    "untyped call": ["Call to untyped function {callee} in typed context"],
    "type variable's value": ["Value of type variable {_} of {callee} cannot be {_}"],
    "cannot infer": ["Cannot infer «value of type parameter»«type argument» {_} of {callee}"],
    "None is called": ['"None" not callable'],
    "no value": ["{callee} does not return a value« (it only ever returns None)»"],
    "** needs a mapping": ["Argument after ** must be a mapping, not {found}"],
    "** needs string keys": ["Keywords must be strings", "Argument after ** must have string keys"],
    "* needs an iterable": [
        "Expected iterable as variadic argument",
        "List or tuple expected as variadic arguments",
        "Invalid type {found} for *expr (iterable expected)",
    ],
    "self argument": ["Invalid self argument {_} to {_} function {name} with type {_}"],
    "no self argument": ["Attribute function {name} with type {_} does not accept self argument"],
    ABSTRACT_CLASS: [
        "Cannot instantiate abstract class {callee} with abstract attribute«s» {list}",
        "«Final class»«Class» {_} has abstract attributes {list}",
    ],
    "abstract type": [
        "Only concrete class can be given where {_} is expected",
        "Can only assign concrete classes to a variable of type {_}",
    ],
    "unused value": ["Value of type {found} must be used"],
    "super of a non-type": ['Argument 1 for "super" must be a type object; got {found}'],
    # Values that do not fit their place
    "default": [
        "Incompatible default for {_} {name} (default has type {found}, parameter has type {_})"
    ],
    "assignment": [
        "Incompatible types in assignment (expression has type {found}, {_} type {_})",
        "Incompatible types in assignment« ({_})»",
    ],
    "return value": [
        "Incompatible return value type (got {found}, expected {_})",
        "Incompatible return value type« ({_})»",
    ],
    "returns Any": ["Returning Any from function declared to return {_}"],
    "import over a name": ["Incompatible import of {name} ({_})"],
    "TypedDict item": [
        "Incompatible types (expression has type {found}, TypedDict item {name} has type {_})"
    ],
    "other mismatch": ["Incompatible types in {subject} ({_})", "Incompatible types ({_})"],
    "list item": ["«List»«Tuple» item {position} " + _MISMATCH],
    "dict entry": ["«Dict»«Unpacked dict» entry {position} " + _MISMATCH],
    "comprehension": [
        "{subject} comprehension " + _MISMATCH,
        "Generator has incompatible item type {found}; expected {_}",
    ],
    "type of __all__": ["Type of __all__ must be {_}, not {found}"],
    "assert_type": ["Expression is of type {found}, not {_}"],
    "redundant cast": ["Redundant cast to {_}"],
    "too few to unpack": ["Need more than {_} to unpack ({_})"],
    "too many to unpack": ["Too many values to unpack ({_})"],
    "read-only property": ['Property "{subject}" defined in {_} is read-only'],
    "not in __slots__": ['Trying to assign name "{subject}" that is not in "__slots__" of {_}'],
    # Operators. mypy gives one message for each pair of union members.
    NONE_ON_THE_LEFT: [
        'Unsupported operand types for {subject} ("None" and {_})',
        'Unsupported left operand type for {subject} ("None")',
    ],
    NONE_ON_THE_RIGHT: ['Unsupported operand types for {subject} ({_} and "None")'],
    OPERANDS: [
        "Unsupported operand type«s» for {subject} ({_})",
        "Unsupported «left»«right» operand type for {subject} ({_})",
    ],
    "index type": [
        "Invalid index type {found} for {_}; expected type {_}",
        "Slice index must be an integer{_}",
    ],
    "string is unpacked": ["Unpacking a string is disallowed"],
    "not indexable": [
        "Value of type {found} is not indexable",
        "The type {found} is not generic and not indexable",
    ],
    "indexed assignment": ["Unsupported target for indexed assignment« ({found})»"],
    "no overlap": ["Non-overlapping {subject} check ({_})"],
    "yield from": ['"yield from" can\'t be applied to {found}'],
    "formatted bytes": ["If x = b'abc' then {_}"],
    # TypedDict
    "missing key": [
        'TypedDict {_} has no key "{subject}"',
        '"{subject}" is not a valid TypedDict key; expected one of {_}',
    ],
    "missing keys": [
        "Missing key«s» {list} for TypedDict {_}",
        "Non-required key«s» {list} not explicitly found in any ** item",
    ],
    "extra keys": ["Extra key«s» {list} for TypedDict {_}", "Unexpected TypedDict key«s» {list}"],
    "read-only keys": ["ReadOnly TypedDict key«s» {list}« TypedDict» «is»«are» mutated"],
    "key's value": ['Value of "{subject}" ' + _MISMATCH],
    "key is no literal": ["TypedDict key must be a string literal; expected one of {_}"],
    "key is required": ['Key "{subject}" of TypedDict {_} cannot be deleted'],
    "ambiguous TypedDict": ["Type of TypedDict is ambiguous, {_}"],
    "field conflicts with a base": [
        'Overwriting TypedDict field "{subject}" while {_}',
        'Definition of field "{subject}" incompatible with base class {_}',
        'Incompatible definitions of field "{subject}" in base classes {_}',
        'Field "{subject}" «is required»«can be deleted» in base class {_}',
    ],
    "** in a TypedDict": ["Unsupported type {found} for ** expansion in TypedDict"],
    # Definitions. mypy points at the definition, so its name only describes it.
    MISSING_ANNOTATIONS: list(IMPLIED_LISTS),
    "untyped decorator": ["Untyped decorator makes function {_} untyped"],
    "decorated to Any": ['Type of decorated function contains type "Any" ({_})'],
    "override": ["Signature of {_} incompatible with {_}"],
    "overridden parameter": ["Argument {position} of {_} is incompatible with {_}"],
    "overridden return": ["Return type {_} of {_} incompatible with return type {_}"],
    "overridden mutable": ["Covariant override of a mutable attribute ({_})"],
    "override is unmarked": ["Method {_} is not using @override but is overriding {_}"],
    "nothing to override": ["Method {_} is marked as an override, but {_}"],
    "instance or class variable": ["Cannot override {subject} variable (previously declared {_}"],
    "bases disagree": ['Definition of "{subject}" in base class {_} is incompatible with {_}'],
    "no MRO": ["Cannot determine consistent method resolution order (MRO) for {_}"],
    "invalid signature": ["Invalid signature {_}"],
    "operators disagree": ["Signatures of {_} are incompatible"],
    "operators overlap": ["Signatures of {_} are unsafely overlapping"],
    "overloads overlap": ["Overloaded function signatures {_} overlap with {_}"],
    "overload is shadowed": ["Overloaded function signature {_} will never be matched: {_}"],
    "overload's parameters": [
        "Overloaded function implementation does not accept all possible {_} of signature {_}"
    ],
    "overload's return": ["Overloaded function implementation cannot produce return type of {_}"],
    "overload's variables": ["Overloaded function implementation cannot satisfy signature {_}"],
    "no self": [
        "Method must have at least one {_}",
        '«Self argument»«"self" parameter» missing for a non-static method ({_})',
    ],
    "type of self": ["The erased type of self {_} is not a supertype of its class {_}"],
    "type of __new__": [
        '"__new__" must return a class instance (got {_})',
        'Incompatible return type for "__new__" ({_})',
    ],
    "narrowed type": ["Narrowed type {_} is not a subtype of input type {_}"],
    "protocol variance": ["{_} type variable {name} used in protocol where {_} one is expected"],
    "dispatch type": ["Dispatch type {_} must be subtype of fallback function first argument {_}"],
    # Annotations and Any
    "variable needs a type": ["Need type annotation for {name}"],
    "misplaced Final": [
        "Final can be only used as an outermost qualifier in a variable annotation",
        "Final[...] can't be used inside a {_}",
    ],
    "bare generic": ["Missing type arguments for generic type {_}"],
    "number of type arguments": [
        "{_} expects {_} type argument«s», but {_} given",
        "Bad number of arguments{_}",
        "Type application has too «many»«few» types ({_})",
    ],
    "type argument's bound": ["Type argument {found} of {_} must be a subtype of {_}"],
    "contains Any": ['Expression type contains "Any" (has type {_})'],
    "unfollowed import": ["{subject} becomes {_} due to an unfollowed import"],
    # Conditions and reachability
    "always true": [
        "{_} which does not implement __bool__ or __len__ so {_}",
        "{_} of which no members implement __bool__ or __len__ so {_}",
    ],
    "iterable is always true": ["{_} which can always be true in boolean context. {_}"],
    "function is always true": ["Function {_} could always be true in boolean context"],
    "impossible subclass": ["Subclass of {_} cannot exist: {_}"],
    "not callable": ["{found} not callable"],
    "deprecated": ["«function»«class»«overload» {subject} is deprecated: {_}"],
    # Comments. The last two are the gate's own, for `track_ignores`.
    "unused ignore": ['Unused "type: ignore«[{codes}]»" comment«, use narrower {_}»'],
    "ignore lacks a code": ['"type: ignore" comment without error code« ({_})»'],
    "ignore": ["Errors are silenced by `type: ignore«[{codes}]»`"],
    "ignore in a file": [
        "The file's errors are silenced by `«type: ignore»«mypy: ignore-errors»`",
        "The file's errors are silenced by `mypy: {codes}`",
    ],
}
