-- History can only grow, whatever a bug or a hand-typed statement attempts.
CREATE FUNCTION "refuseChange"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;

CREATE TRIGGER "Posting_append_only" BEFORE UPDATE OR DELETE OR TRUNCATE ON "Posting"
FOR EACH STATEMENT EXECUTE FUNCTION "refuseChange"();

CREATE TRIGGER "Transition_append_only" BEFORE UPDATE OR DELETE OR TRUNCATE ON "Transition"
FOR EACH STATEMENT EXECUTE FUNCTION "refuseChange"();

CREATE TRIGGER "BudgetVersion_append_only" BEFORE UPDATE OR DELETE OR TRUNCATE ON "BudgetVersion"
FOR EACH STATEMENT EXECUTE FUNCTION "refuseChange"();

CREATE TRIGGER "Document_append_only" BEFORE UPDATE OR DELETE OR TRUNCATE ON "Document"
FOR EACH STATEMENT EXECUTE FUNCTION "refuseChange"();
