-- History can only grow, whatever a bug or a hand-typed statement attempts.

CREATE TRIGGER "Posting_no_update" BEFORE UPDATE ON "Posting"
BEGIN SELECT RAISE(ABORT, 'Posting is append-only'); END;
CREATE TRIGGER "Posting_no_delete" BEFORE DELETE ON "Posting"
BEGIN SELECT RAISE(ABORT, 'Posting is append-only'); END;

CREATE TRIGGER "Transition_no_update" BEFORE UPDATE ON "Transition"
BEGIN SELECT RAISE(ABORT, 'Transition is append-only'); END;
CREATE TRIGGER "Transition_no_delete" BEFORE DELETE ON "Transition"
BEGIN SELECT RAISE(ABORT, 'Transition is append-only'); END;

CREATE TRIGGER "BudgetVersion_no_update" BEFORE UPDATE ON "BudgetVersion"
BEGIN SELECT RAISE(ABORT, 'BudgetVersion is append-only'); END;
CREATE TRIGGER "BudgetVersion_no_delete" BEFORE DELETE ON "BudgetVersion"
BEGIN SELECT RAISE(ABORT, 'BudgetVersion is append-only'); END;

CREATE TRIGGER "Document_no_update" BEFORE UPDATE ON "Document"
BEGIN SELECT RAISE(ABORT, 'Document is append-only'); END;
CREATE TRIGGER "Document_no_delete" BEFORE DELETE ON "Document"
BEGIN SELECT RAISE(ABORT, 'Document is append-only'); END;
