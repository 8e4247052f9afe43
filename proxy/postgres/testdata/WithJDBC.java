import java.io.StringReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.postgresql.PGConnection;

class WithJDBC {
  public static void main(String[] args) throws Exception {
    try (Connection db = DriverManager.getConnection(args[0])) {
      PreparedStatement insert = db.prepareStatement("insert into credits (id, note) values (?, ?)");
      insert.setString(2, "it's \u00e9");
      run(insert, 1);
      db.setAutoCommit(false);
      run(insert, 2);
      db.rollback();
      db.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
      while (true) {
        try {
          run(insert, 3);
          db.commit();
          break;
        } catch (SQLException error) {
          System.out.println(error.getSQLState());
          db.rollback();
        }
      }
      db.setAutoCommit(true);
      run(insert, 4, 5);
      db.unwrap(PGConnection.class).getCopyAPI().copyIn("copy credits from stdin", new StringReader("6\tcopied\n"));
    }
  }

  static void run(PreparedStatement insert, int... ids) throws SQLException {
    for (int id : ids) {
      insert.setInt(1, id);
      insert.addBatch();
    }
    insert.executeBatch();
  }
}
