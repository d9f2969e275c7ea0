-- AlterTable
ALTER TABLE "ParkedCall" ADD COLUMN "consequence" TEXT;

-- CreateTable
CREATE TABLE "KnownTools" (
    "hubId" TEXT NOT NULL PRIMARY KEY,
    "content" TEXT NOT NULL,
    CONSTRAINT "KnownTools_hubId_fkey" FOREIGN KEY ("hubId") REFERENCES "Hub" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_ToolToggle" (
    "hubId" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "enabled" BOOLEAN NOT NULL,
    "changedBy" TEXT NOT NULL,
    "changedAt" DATETIME NOT NULL,
    "byToken" BOOLEAN NOT NULL DEFAULT false,

    PRIMARY KEY ("hubId", "tool")
);
INSERT INTO "new_ToolToggle" ("changedAt", "changedBy", "enabled", "hubId", "tool") SELECT "changedAt", "changedBy", "enabled", "hubId", "tool" FROM "ToolToggle";
DROP TABLE "ToolToggle";
ALTER TABLE "new_ToolToggle" RENAME TO "ToolToggle";
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;
